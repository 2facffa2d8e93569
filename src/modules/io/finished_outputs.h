// How a later run tells finished outputs from those of a run that was cut short. A still's file
// appears whole or not at all. A stream's files also appear when only part of it was read, so the
// first of them gets a mark once the whole stream is in them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "framelane/input_selection.h"
#include "modules/io/output_target.h"

namespace framelane::io {

/// Whether `path` is a file with content and, for JPEG, PNG and PDF, with the format's ending.
bool is_whole_file(const std::string& path);
/// The number of files of the stream that starts in `path`. Nothing unless it has been marked.
std::optional<uint64_t> marked_file_count(const std::string& path);

/// Follows the files of a writer's streams, and marks those of each stream that comes out whole.
/// Thread-safe.
class StreamMarker {
 public:
  explicit StreamMarker(const StepSetup& setup);

  /// In the order of a stream's files.
  void file_begun(uint32_t stream, const std::string& path);
  /// In any order, and perhaps after the stream's end. Not for a file that failed or was skipped.
  void file_written(uint32_t stream, uint64_t count = 1);
  /// For a stream that has lost something in the writer.
  void spoil(uint32_t stream);
  /// Takes note of gaps and ends, in order with file_begun().
  void on_event(const Event& event, const StepContext& context);

 private:
  struct Stream {
    std::string first_path;
    uint64_t begun = 0;
    uint64_t written = 0;
    bool has_ended = false;
    bool is_spoilt = false;
  };

  void settle(uint32_t id);

  const bool has_frame_limit_;
  const bool may_add_files_;
  std::mutex mutex_;
  std::map<uint32_t, Stream> streams_;
};

/// The file that an unread frame of `input` would go to.
using FramePaths = std::function<std::string(const FrameData&, const InputFile& input, Guess)>;

/// Adds the name of each frame of `input`, and of each half that a frame may be cut into.
void name_frames(const InputFile& input, const FramePaths& path_of, OutputNames& names);
/// Whether each frame of `input` has its file, or one for each half.
bool has_all_frames(const InputFile& input, const FramePaths& path_of);

/// For the probe of a writer with overwrite_properties().
Facts writer_facts(const Properties& properties, SelectionFacts selection,
                   std::function<bool(const InputFile&)> has_finished);
/// For the probe of a writer that make_write_stages() carries out.
Facts writer_facts(const Properties& properties, const OutputTarget& target);

}  // namespace framelane::io
