// The planes of each layout, and the limits on frames and targets.
#pragma once

#include <string>

#include "render/video_frame.h"

namespace framelane::render {

/// Of a frame or a target, in pixels. A device may have a lower limit.
inline constexpr int kMaxSide = 16384;
/// A pixel is at most this many times as wide as it is high, and the reverse.
inline constexpr int kMaxPixelAspect = 100;

struct PlaneShape {
  Size size;
  int channels = 0;  ///< Of one byte each.

  size_t row_bytes() const { return static_cast<size_t>(size.width) * channels; }
};

int plane_count(PixelLayout layout);
PlaneShape plane_shape(PixelLayout layout, Size frame, int plane);

std::string to_string(Size size);
std::string to_string(PixelLayout layout);
std::string to_string(Memory memory);

/// These throw RenderError, saying what was given and what was expected.
void check_frame(const VideoFrame& frame, int max_side = kMaxSide);
void check_target(Size target, int max_side = kMaxSide);

}  // namespace framelane::render
