#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "modules/io/posix_file.h"

namespace framelane::video {

/// An open folder from which nothing leads out: no link is followed, and no other file system
/// entered. That holds even if names are changed meanwhile, since each step starts at a descriptor.
class ConfinedFolder {
 public:
  /// `path` itself may lead through links. Nothing, with errno set, if it is no readable folder.
  static std::optional<ConfinedFolder> open(const std::string& path);

  /// `path` is empty, or is names from names() that each end in a slash. Nothing, with errno set,
  /// if it cannot be entered: EXDEV for another file system.
  std::optional<ConfinedFolder> descend(std::string_view path) const;
  std::vector<std::string> names() const;
  /// Of the entry itself, not of what it links to.
  std::optional<struct stat> status_of(const std::string& name) const;
  /// For reading. It does not wait for a pipe.
  io::Descriptor open_file(const std::string& name) const;

  /// These return false, with errno set, on failure.
  bool remove_file(const std::string& name) const;
  bool remove_empty_folder(const std::string& name) const;

 private:
  ConfinedFolder(io::Descriptor descriptor, dev_t device)
      : descriptor_(std::move(descriptor)), device_(device) {}
  static std::optional<ConfinedFolder> adopt(int descriptor);
  std::optional<ConfinedFolder> child(std::string_view name) const;

  io::Descriptor descriptor_;
  dev_t device_;
};

}  // namespace framelane::video
