// Measuring an archive, and deleting from it safely.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "modules/video/record/confined_folder.h"

namespace framelane::video {

struct StoredRecording {
  std::string tree;  ///< Below the archive's folder. These three are empty or end in a slash.
  std::string day;
  std::string hour;
  std::string name;
  int64_t epoch_ms = 0;
  uint64_t bytes = 0;
  ino_t inode = 0;
  bool is_newest_of_tree = false;

  std::string path() const { return tree + day + hour + name; }
};

struct Omission {
  std::string folder;  ///< Below the archive's.
  int error = 0;       ///< An errno value.
};

/// Measures an archive one folder at a time, so that its caller can stop in between.
class ArchiveSurvey {
 public:
  bool is_complete() const { return unvisited_.empty(); }
  /// Gives the reason if the folder is there but has to be left out.
  std::optional<Omission> visit_next_folder(const ConfinedFolder& archive);

  /// Of all regular files, recordings or not.
  uint64_t bytes() const { return bytes_; }
  /// Oldest first, once it is complete.
  const std::vector<StoredRecording>& recordings() const { return recordings_; }

 private:
  using Trail = std::vector<std::string>;  ///< Of the folders' names, from the archive down.

  void add_file(const Trail& trail, const std::string& name, const struct stat& status);
  void put_in_order();

  std::vector<Trail> unvisited_{Trail{}};
  uint64_t bytes_ = 0;
  std::vector<StoredRecording> recordings_;
};

enum class Deletion { Done, Gone, InUse };

/// Deletes the file if it is still the one surveyed, and then the dated folders that this empties.
/// A recorder that takes no lock may be writing its newest file, so that one is kept until it has
/// not changed for `idle_seconds`. Throws Error if the system refuses.
Deletion delete_recording(const ConfinedFolder& archive, const StoredRecording& recording,
                          double idle_seconds);

}  // namespace framelane::video
