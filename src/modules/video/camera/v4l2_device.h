#pragma once

#include <linux/videodev2.h>

#include <chrono>
#include <string>

#include "framelane/diagnostic.h"
#include "modules/io/posix_file.h"

namespace framelane::video {

/// Linux numbers its video nodes from 0 to this.
inline constexpr int kLastVideoNode = 255;

/// An open Video4Linux node. No call blocks for long. Thread-safe.
class V4l2Device {
 public:
  enum class Use { Capture, Output };

  /// Throws Error unless `path` is a node that can be used so.
  V4l2Device(std::string path, Use use);
  /// `/dev/videoN`, or for -1 the first node that is a camera. Throws Error.
  static V4l2Device open_camera(int number);

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.get(); }
  /// The buffer type that requests name.
  v4l2_buf_type type() const { return type_; }
  bool is_multi_planar() const { return V4L2_TYPE_IS_MULTIPLANAR(type_); }

  /// Returns zero, or the `errno` of a refusal.
  int ask(unsigned long request, void* argument) const;
  /// Throws failure() for a refusal.
  void require(unsigned long request, void* argument, const char* action) const;
  /// poll()'s answer for `events`; zero after the time-out or a signal.
  int wait_for(short events, std::chrono::milliseconds timeout) const;
  /// What `error` means, when it came of trying to `action`, such as "set the format".
  Error failure(int error, const char* action) const;

 private:
  void check_capabilities(const v4l2_capability& capability, Use use);

  std::string path_;
  io::Descriptor descriptor_;
  v4l2_buf_type type_ = V4L2_BUF_TYPE_VIDEO_CAPTURE;
};

}  // namespace framelane::video
