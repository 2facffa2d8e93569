// Positions, colours and pixels as every scan stage sees them. This file compiles under NVRTC,
// which has no standard library, and for the host.
#ifndef FRAMELANE_SCAN_RASTER_H
#define FRAMELANE_SCAN_RASTER_H

#ifndef __CUDACC__
#include "framelane/kernel/pixel.h"
#endif

namespace framelane::scan {

using Byte = unsigned char;

constexpr int kWhiteLevel = 255;

FL_FN int lesser(int a, int b) { return a < b ? a : b; }
FL_FN int greater(int a, int b) { return a > b ? a : b; }

struct Point {
  int x = 0;
  int y = 0;
};

struct Size {
  int width = 0;
  int height = 0;
};

/// All four sides are inclusive. It is empty when a side has passed its opposite.
struct Rect {
  int left = 0;
  int top = 0;
  int right = -1;
  int bottom = -1;

  FL_FN int width() const { return right - left + 1; }
  FL_FN int height() const { return bottom - top + 1; }
  FL_FN Size size() const { return {width(), height()}; }
  FL_FN bool empty() const { return right < left || bottom < top; }
  FL_FN bool contains(int x, int y) const {
    return x >= left && x <= right && y >= top && y <= bottom;
  }
};

FL_FN Rect rect_at(Point corner, Size size) {
  return {corner.x, corner.y, corner.x + size.width - 1, corner.y + size.height - 1};
}

FL_FN Rect overlap(Rect a, Rect b) {
  return {greater(a.left, b.left), greater(a.top, b.top), lesser(a.right, b.right),
          lesser(a.bottom, b.bottom)};
}

struct Color {
  Byte level[3];

  FL_FN bool is_gray() const { return level[0] == level[1] && level[1] == level[2]; }
};

FL_FN Color gray(int level) { return {{Byte(level), Byte(level), Byte(level)}}; }

/// One number for a pixel's red, green and blue: their mean rounded down, least or greatest.
enum class Tone { Mean, Lowest, Highest };

/// Grey or RGB pixels that someone else owns, in the memory of the PixelOps that is given them.
struct Raster {
  Byte* data = nullptr;
  long long stride = 0;
  int width = 0;
  int height = 0;
  int channels = 1;

  FL_FN Size size() const { return {width, height}; }
  FL_FN Rect bounds() const { return {0, 0, width - 1, height - 1}; }
  FL_FN Byte* at(int x, int y) const { return data + stride * y + x * channels; }
  /// `area` must lie inside, or be empty.
  FL_FN Raster part(Rect area) const {
    if (area.empty()) return {data, stride, 0, 0, channels};
    return {at(area.left, area.top), stride, area.width(), area.height(), channels};
  }
};

FL_FN int tone_of(const Byte* pixel, int channels, Tone tone) {
  if (channels == 1) return pixel[0];
  if (tone == Tone::Mean) return (pixel[0] + pixel[1] + pixel[2]) / 3;
  if (tone == Tone::Lowest) return lesser(pixel[0], lesser(pixel[1], pixel[2]));
  return greater(pixel[0], greater(pixel[1], pixel[2]));
}

}  // namespace framelane::scan

#endif
