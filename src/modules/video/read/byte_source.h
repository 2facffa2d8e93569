#pragma once

extern "C" {
#include <libavformat/avio.h>
}

#include <functional>
#include <optional>
#include <string>

#include "modules/video/read/box_follower.h"

namespace framelane::video {

/// A file or a pipe for FFmpeg to read, which so never sees the path.
class ByteSource {
 public:
  /// `-` is standard input. A wait for a pipe ends once `should_give_up` says so. Throws Error.
  ByteSource(const std::string& path, std::function<bool()> should_give_up);
  ~ByteSource();
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;

  AVIOContext* context() const { return context_; }
  bool is_pipe() const { return is_pipe_; }
  bool is_empty() const { return size() == 0; }
  /// The size that a Matroska or AVI file says it has; zero for any other.
  int64_t promised_size() const;
  bool is_fragmented_mp4() const;
  /// Whether it is a pipe whose MP4 has ended in the middle of a box.
  bool has_ended_within_box() const;
  /// Negative for a pipe that has not ended.
  int64_t size() const;

 private:
  int read(uint8_t* bytes, int count);
  int64_t seek(int64_t offset, int whence);

  std::function<bool()> should_give_up_;
  int descriptor_;
  bool is_pipe_ = false;
  bool has_met_end_ = false;
  std::string head_;   ///< The first bytes that were read.
  BoxFollower boxes_;  ///< For a pipe.
  int64_t position_ = 0;
  AVIOContext* context_ = nullptr;
};

}  // namespace framelane::video
