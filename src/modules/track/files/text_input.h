#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "modules/io/posix_file.h"
#include "modules/track/files/decoders.h"

namespace framelane::track_files {

/// The lines of a file or a pipe, which may be compressed, in flat memory.
class TextInput {
 public:
  /// Thrown once `should_stop` says so, even while a pipe is silent.
  struct Stopped : std::exception {};

  static constexpr size_t kLongestLine = size_t{1} << 20;

  /// `-` is standard input. Throws Error, as every member may.
  explicit TextInput(const std::string& path, std::function<bool()> should_stop = {});

  /// Without its ending, which is LF, CRLF or CR. Valid until the next call. A line of more than
  /// kLongestLine bytes may come in pieces, the first of which is longer than that.
  std::optional<std::string_view> next_line();
  /// Of the line last returned, from 1.
  int64_t line_number() const { return line_number_; }

  bool can_rewind() const { return start_ >= 0; }
  void rewind();

 private:
  /// Each returns false at the end.
  bool read_bytes();
  bool read_text();

  /// What has been read from the start onwards.
  struct Progress {
    std::string bytes;
    std::string_view undecoded;  // The end of `bytes`.
    bool has_all_bytes = false;
    std::unique_ptr<Decoder> decoder;
    std::string text;
    size_t line_start = 0;
    bool follows_return = false;
  };

  io::Descriptor file_;
  std::function<bool()> should_stop_;
  off_t start_ = -1;
  Progress read_;
  int64_t line_number_ = 0;
};

}  // namespace framelane::track_files
