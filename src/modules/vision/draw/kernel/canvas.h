// Blending a primitive into a picture. This file compiles under NVRTC and for the host.
//
// The unit is a cell of 2x2 pixels, which has whole chroma samples in every format. A cell that a
// primitive misses is left as it is, so devices may skip different cells and still agree.
#ifndef FRAMELANE_DRAW_CANVAS_H
#define FRAMELANE_DRAW_CANVAS_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/primitive.h"
#endif

namespace framelane::draw {

/// Where the samples of one channel are.
struct Channel {
  unsigned char* first;
  long long row_bytes;
  int step_bytes;

  template <class Sample>
  FL_FN Sample& at(int x, int y) const {
    return *reinterpret_cast<Sample*>(first + row_bytes * y + step_bytes * x);
  }
};

struct Canvas {
  Channel colours[3];  ///< In the order of an Ink.
  Channel alpha;       ///< Null if there is none.
  int width;
  int height;
  int colour_count;
  int chroma_shift_x;  ///< 1 if the second and third colours have a sample for two columns.
  int chroma_shift_y;
  int sample_bytes;
  int unused_low_bits;
};

/// How much of the ink each pixel of a cell gets: the upper two, then the lower two.
struct Weights {
  int of[4];
};

/// Of the cell whose first pixel is (x, y).
FL_FN Weights weigh(const Primitive& primitive, const unsigned char* masks, int x, int y) {
  Weights weights;
  if (primitive.mask == Primitive::kNoMask) {
    constexpr float kRight[] = {0.5F, 1.5F, 0.5F, 1.5F};
    constexpr float kDown[] = {0.5F, 0.5F, 1.5F, 1.5F};
    const float opacity = primitive.ink.opacity;
#ifndef __CUDACC__
#pragma GCC unroll 1  // Once unrolled, it would no longer be vectorised.
#endif
    for (int i = 0; i < 4; ++i) {
      const float cover = 0.5F - primitive.distance(float(x) + kRight[i], float(y) + kDown[i]);
      const float rounded = smaller(larger(cover, 0.0F), 1.0F) * opacity + 0.5F;
      weights.of[i] = int(rounded);
    }
    return weights;
  }
  const Area& area = primitive.area;
  const int width = area.right - area.left;
  FL_UNROLL
  for (int i = 0; i < 4; ++i) {
    const int column = x + i % 2 - area.left;
    const int row = y + i / 2 - area.top;
    const bool inside = column >= 0 && column < width && row >= 0 && row < area.bottom - area.top;
    const int cover = inside ? masks[primitive.mask + row * width + column] : 0;
    weights.of[i] = (cover * primitive.ink.opacity + 127) / 255;
  }
  return weights;
}

template <class Sample>
FL_FN void blend(Sample& sample, int level, int weight, int unused_low_bits) {
  const int shift = sizeof(Sample) > 1 ? unused_low_bits : 0;
  const unsigned sum = (sample >> shift) * (kOpaque - weight) + level * weight + kOpaque / 2;
  sample = Sample(sum / kOpaque << shift);
}

/// Lays ink of `weight` over a straight alpha. Returns the ink's share of the resulting colour.
template <class Sample>
FL_FN int cover_alpha(Sample& alpha, int weight) {
  constexpr int kFull = Sample(-1);
  if (weight == 0) return 0;
  const int total = alpha * (kOpaque - weight) + kFull * weight;
  blend(alpha, kFull, weight, 0);
  return int(1LL * kOpaque * kFull * weight / total);
}

/// (x, y) is the cell's first pixel, and lies in the picture.
template <class Sample>
FL_FN void paint_cell(const Canvas& canvas, const Ink& ink, Weights weights, int x, int y) {
  int* weight = weights.of;
  if ((weight[0] | weight[1] | weight[2] | weight[3]) == 0) return;
  const bool has_right = x + 1 < canvas.width;
  const bool has_below = y + 1 < canvas.height;
  const bool is_subsampled = canvas.chroma_shift_x != 0;
  const int unused = canvas.unused_low_bits;
  FL_UNROLL
  for (int i = 0; i < 4; ++i) {
    if ((i % 2 == 1 && !has_right) || (i / 2 == 1 && !has_below)) continue;
    const int column = x + i % 2;
    const int row = y + i / 2;
    int share = weight[i];
    if (canvas.alpha.first != nullptr)
      share = cover_alpha(canvas.alpha.at<Sample>(column, row), share);
    blend(canvas.colours[0].at<Sample>(column, row), ink.level[0], share, unused);
    if (canvas.colour_count == 1 || is_subsampled) continue;
    blend(canvas.colours[1].at<Sample>(column, row), ink.level[1], share, unused);
    blend(canvas.colours[2].at<Sample>(column, row), ink.level[2], share, unused);
  }
  if (!is_subsampled) return;

  const int upper = weight[0] + (has_right ? weight[1] : weight[0]);
  const int lower = has_below ? weight[2] + (has_right ? weight[3] : weight[2]) : upper;
  FL_UNROLL
  for (int c = 1; c < 3; ++c) {
    const Channel& chroma = canvas.colours[c];
    if (canvas.chroma_shift_y != 0) {
      blend(chroma.at<Sample>(x / 2, y / 2), ink.level[c], (upper + lower + 2) / 4, unused);
      continue;
    }
    blend(chroma.at<Sample>(x / 2, y), ink.level[c], (upper + 1) / 2, unused);
    if (has_below) blend(chroma.at<Sample>(x / 2, y + 1), ink.level[c], (lower + 1) / 2, unused);
  }
}

}  // namespace framelane::draw

#endif
