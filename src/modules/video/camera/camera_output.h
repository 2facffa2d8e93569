#pragma once

#include <functional>
#include <vector>

#include "framelane/frame.h"
#include "modules/video/camera/v4l2_format.h"

namespace framelane::video {

/// Hands pictures to a Video4Linux output, in the layout that its driver wants.
class CameraOutput {
 public:
  /// Asks for pictures like `first`, with even sides. `device` must outlive the object. Throws
  /// Error.
  CameraOutput(const V4l2Device& device, const ImageFormat& first, double fps);

  /// What the driver agreed to.
  ImageFormat format() const { return picture_.image().format; }
  /// `picture` has that format. Throws Error, also when the device stays full, unless
  /// `should_give_up` says yes first.
  void write(const Payload& picture, const std::function<bool()>& should_give_up);

 private:
  const V4l2Device& device_;
  std::vector<uint8_t> bytes_;
  Payload picture_;  ///< Within `bytes_`.
};

}  // namespace framelane::video
