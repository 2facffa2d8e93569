// Test pictures, and what a renderer should make of them. Shares no arithmetic with src/render.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "render/video_renderer.h"

namespace framelane::render::test {

/// Owns a frame in host memory, with steep ramps that differ in each channel and with each seed.
struct Picture {
  /// `padding` is the number of stray bytes after each row.
  Picture(PixelLayout layout, Size size, int seed = 0, int padding = 0);
  Picture(const Picture&) = delete;

  /// Gives each pixel these samples: R, G, B and A, or Y, Cb and Cr.
  void fill(std::array<uint8_t, 4> samples);

  VideoFrame frame;
  std::array<std::vector<uint8_t>, 3> bytes;
};

/// In double precision. The frame is in host memory.
Screenshot draw_reference(const VideoFrame& frame, Size target);

Screenshot black_screenshot(Size size);

/// Empty if the sizes are equal and every sample is within 2 levels; else it says what differs.
std::string difference(const Screenshot& actual, const Screenshot& expected);

}  // namespace framelane::render::test
