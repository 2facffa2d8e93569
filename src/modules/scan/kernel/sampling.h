// The definition of resampling, which faster code must equal bit for bit. It compiles under NVRTC
// and for the host; on both, multiplications and additions must not be fused.
#ifndef FRAMELANE_SCAN_SAMPLING_H
#define FRAMELANE_SCAN_SAMPLING_H

#ifndef __CUDACC__
#include "modules/scan/kernel/raster.h"
#endif

namespace framelane::scan {

enum class Interpolation { Nearest, Linear, Cubic };

/// Where each output pixel is sampled. A stretch is a Warp with no centre and no sine.
struct Warp {
  float center_x = 0;
  float center_y = 0;
  float scale_x = 1;  ///< The cosine, for a rotation.
  float scale_y = 1;
  float sine = 0;
  Interpolation interpolation = Interpolation::Cubic;

  FL_FN float source_x(int x, int y) const {
    return center_x + (float(x) - center_x) * scale_x + (float(y) - center_y) * sine;
  }
  FL_FN float source_y(int x, int y) const {
    return center_y + (float(y) - center_y) * scale_y - (float(x) - center_x) * sine;
  }
};

/// A picture of `size`, of which `pixels` is the part at `corner`. All else is white.
struct WarpSource {
  Raster pixels;
  Point corner;
  Size size;

  FL_FN int level(int x, int y, int channel) const {
    x -= corner.x;
    y -= corner.y;
    return pixels.bounds().contains(x, y) ? pixels.at(x, y)[channel] : kWhiteLevel;
  }
};

FL_FN int blend_linear(float f, int p, int q) { return int((1.0F - f) * float(p) + f * float(q)); }

/// Catmull-Rom, truncated and clamped.
FL_FN int blend_cubic(float f, int a, int b, int c, int d) {
  const auto third = float(3 * (b - c) + d - a);
  const auto second = float(2 * a - 5 * b + 4 * c - d);
  const float value = float(b) + 0.5F * f * (float(c - a) + f * (second + f * third));
  return greater(0, lesser(kWhiteLevel, int(value)));
}

FL_FN int sample_linear(const WarpSource& source, float u, float v, int channel) {
  const int x = int(u);
  const int y = int(v);
  const int next_x = int(ceilf(u));
  const int next_y = int(ceilf(v));
  if (next_x > source.size.width || next_y > source.size.height) return source.level(x, y, channel);
  // A negative coordinate has one pixel on both sides, which is not blended with itself.
  const float across = fmaxf(u - float(x), 0.0F);
  const float down = fmaxf(v - float(y), 0.0F);
  const int upper =
      blend_linear(across, source.level(x, y, channel), source.level(next_x, y, channel));
  const int lower =
      blend_linear(across, source.level(x, next_y, channel), source.level(next_x, next_y, channel));
  return blend_linear(down, upper, lower);
}

FL_FN int sample(const WarpSource& source, Interpolation interpolation, float u, float v,
                 int channel) {
  if (interpolation == Interpolation::Nearest) {
    return source.level(int(roundf(u)), int(roundf(v)), channel);
  }
  if (interpolation == Interpolation::Linear) return sample_linear(source, u, v, channel);
  const int x = int(u);
  const int y = int(v);
  const float across = u - float(x);
  const float down = v - float(y);
  int rows[4];
  FL_UNROLL
  for (int row = 0; row < 4; ++row) {
    const int at = y + row - 1;
    rows[row] = blend_cubic(across, source.level(x - 1, at, channel), source.level(x, at, channel),
                            source.level(x + 1, at, channel), source.level(x + 2, at, channel));
  }
  return blend_cubic(down, rows[0], rows[1], rows[2], rows[3]);
}

}  // namespace framelane::scan

#endif
