#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "core/descriptor.h"
#include "framelane/schema.h"

namespace framelane {

enum class IfExists { Replace, Skip, Fail };

struct OverwritePolicy {
  IfExists exists = IfExists::Replace;
  /// Files that must not be replaced. Empty protects none.
  std::function<bool(const FileIdentity&)> is_protected;
  /// Gives a file's stamp (core/file_stamp.h) by its path. Empty stamps none.
  std::function<std::string(const std::string&)> stamp_for;
  bool makes_folders = true;
};

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Whether `path` is standard output, a device or a pipe, which are written in place.
bool is_stream(const std::string& path);

/// A file that gets its name only in publish() or commit(), and leaves nothing behind without one.
/// Throws FatalError for what other files would meet too, such as a full disk, and Error for the
/// rest.
class OutputFile {
 public:
  /// Null when the file exists and the policy is to skip it.
  static std::unique_ptr<OutputFile> open(const std::string& path, const OverwritePolicy& policy);
  /// For a file that grows under its name, and keeps what it holds.
  static std::unique_ptr<OutputFile> open_to_append(const std::string& path,
                                                    const OverwritePolicy& policy);

  /// Use open().
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  /// For a file from open_to_append(): if `add` throws, what it wrote is taken back. Throws Error
  /// too if the file was removed.
  void append_whole(const std::function<void()>& add);
  /// For a library that does the writing itself, and passes the errno of a failure to fail().
  int descriptor() const { return file_.get(); }
  [[noreturn]] void fail(int error) const;
  /// Gives the file its name, under which it may go on growing.
  void publish();
  void commit();
  /// Whether a file that grows under its name has lost it, and with it all that is written.
  bool was_removed() const;

 private:
  void open_in_place();
  void open_unpublished();
  bool try_open_unpublished();
  std::error_code make_folder() const;
  bool link_as(const std::string& name) const;
  void link_unnamed();
  void rename_temporary();
  void hold_temporary();

  std::string path_;
  Descriptor file_;
  bool has_name_ = false;
  bool is_stream_ = false;
  bool may_replace_ = false;
  bool makes_folders_ = true;
  std::string temporary_path_;  // Empty while the file has no name at all.
  Descriptor temporary_lock_;   // Tells a resumed run that the file's writer is alive.
};

}  // namespace framelane
