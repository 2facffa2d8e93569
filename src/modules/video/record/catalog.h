#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace framelane::video {

struct Recording {
  /// When its first picture was taken. Zero for a file outside a tree, which has no date.
  int64_t start_ns = 0;
  std::string path;

  auto operator<=>(const Recording&) const = default;  // NOLINT(modernize-use-nullptr): its own 0.
};

/// With the names that a relative path leaves out, and no slash at the end.
std::filesystem::path spelled_out(const std::filesystem::path& path);

/// The files that a path leads to, in the order of the times in their names, which no change of
/// the clocks or of the time zone disturbs.
class Catalog {
 public:
  /// `path` is a file, or a tree's root, day or hour. A file in a tree brings the whole tree if
  /// `with_tree`. Throws Error if it is missing, if a folder cannot be read, or if listing takes
  /// longer than a `timeout` that is not zero.
  Catalog(const std::string& path, bool with_tree, std::chrono::seconds timeout);

  const std::vector<Recording>& recordings() const { return recordings_; }
  /// The file that `path` named, if it named one.
  const std::optional<Recording>& named_file() const { return named_file_; }
  /// The tree's root, or the only file.
  const std::filesystem::path& origin() const { return origin_; }
  bool is_dated() const { return is_dated_; }

  std::optional<Recording> after(const Recording& recording) const;
  std::optional<Recording> before(const Recording& recording) const;
  /// The last that starts at `time_ns` or before; failing that, the first.
  std::optional<Recording> at(int64_t time_ns) const;

  /// Lists the tree anew, leaving out days long before `time_ns`. Throws as the constructor does.
  void refresh(int64_t time_ns = 0);

 private:
  void add_file(const std::filesystem::path& file, bool with_tree);
  void list(const std::filesystem::path& folder, int levels, const std::string& first_day);

  std::chrono::seconds timeout_;
  std::chrono::steady_clock::time_point listing_start_;
  std::filesystem::path origin_;
  std::optional<int> levels_;  ///< Of folders between origin_ and the files, if it is a folder.
  bool is_dated_ = true;
  std::optional<Recording> named_file_;
  std::vector<Recording> recordings_;
};

}  // namespace framelane::video
