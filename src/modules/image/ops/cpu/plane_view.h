#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "framelane/image_view.h"
#include "framelane/kernel/pixel.h"
#include "modules/image/ops/geometry.h"

namespace framelane::ops::cpu {

/// How a sample is stored: a level from 0 to `max`, shifted left by `shift`.
struct Depth {
  int bytes = 1;
  int shift = 0;
  int max = 255;

  bool operator==(const Depth&) const = default;
};

inline Depth depth_of(PixelFormat format) {
  const PixelFormatInfo& about = info(format);
  return {about.sample_bytes(), about.unused_low_bits, (1 << about.bits) - 1};
}

inline bool stores_blue_first(PixelFormat format) {
  return format == PixelFormat::Bgr || format == PixelFormat::Bgra;
}

/// One plane, as an image in its own right. With four channels, the last is alpha.
struct PlaneView {
  uint8_t* data = nullptr;
  ptrdiff_t stride = 0;
  Size size;
  int channels = 1;
  Depth depth;
  bool halved = false;  ///< Whether it is 4:2:0 chroma.

  uint8_t* row(int y) const { return data + stride * y; }
  bool has_alpha() const { return channels == 4; }
  ptrdiff_t pixel_bytes() const { return channels * depth.bytes; }
  size_t row_samples() const { return static_cast<size_t>(size.width) * channels; }
  size_t row_bytes() const { return row_samples() * depth.bytes; }

  /// `window` is in the whole picture's pixels.
  PlaneView part(const Rect& window) const {
    const Rect own = window.subsampled(halved);
    return {row(own.y) + own.x * pixel_bytes(), stride, own.size, channels, depth, halved};
  }
};

inline PlaneView plane_of(const ImageView& image, int plane) {
  const PlaneLayout& layout = info(image.format.pixels).planes[plane];
  return {image.planes[plane].data,
          image.planes[plane].stride,
          {image.format.plane_width(plane), image.format.plane_height(plane)},
          layout.samples,
          depth_of(image.format.pixels),
          layout.shift_y != 0};
}

/// Calls `work(from, to, plane index)` for two images of one pixel format.
template <class Work>
void for_each_plane(const ImageView& input, const ImageView& output, const Work& work) {
  for (int plane = 0; plane < info(input.format.pixels).plane_count; ++plane) {
    work(plane_of(input, plane), plane_of(output, plane), plane);
  }
}

/// The channels of `pixel` that `plane` holds, in the order in which it holds them.
inline kernel::Pixel in_plane_order(kernel::Pixel pixel, PixelFormat format, int plane) {
  if (stores_blue_first(format)) std::swap(pixel.c[0], pixel.c[2]);
  std::rotate(pixel.c, pixel.c + plane, pixel.c + 4);
  return pixel;
}

/// `count` elements, aligned for any vector, that this thread may use until its next call.
template <class T>
T* scratch(size_t count) {
  constexpr size_t kAlignment = 64;
  thread_local std::vector<T> memory;
  if (memory.size() < count + kAlignment) memory.resize(count + kAlignment);
  return memory.data() + (-reinterpret_cast<uintptr_t>(memory.data()) % kAlignment) / sizeof(T);
}

/// A length for scratch rows that keeps them aligned and leaves a vector's room after `count`.
inline size_t padded(size_t count) { return (count + 127) / 64 * 64; }

}  // namespace framelane::ops::cpu
