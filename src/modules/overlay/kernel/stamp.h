// Blending one picture into another. This file compiles under NVRTC and for the host.
#ifndef FRAMELANE_OVERLAY_STAMP_H
#define FRAMELANE_OVERLAY_STAMP_H

#ifndef __CUDACC__
#include "modules/overlay/kernel/levels.h"
#endif

namespace framelane::overlay {

struct Stamp {
  draw::Canvas source;  ///< Only read.
  draw::Canvas target;
  Mix mixes[3];  ///< From the source's colours to each of the target's.
  int left;      ///< Of the source, on the target.
  int top;
  draw::Area area;  ///< Holds the cells that change. It is within the target, and starts on a cell.
  int opacity;

  FL_FN int cell_columns() const { return (area.right - area.left + 1) / 2; }
  FL_FN int cell_rows() const { return (area.bottom - area.top + 1) / 2; }

  /// How much of the source the target's pixel gets.
  FL_FN int weight_at(int x, int y) const {
    x -= left;
    y -= top;
    if (x < 0 || x >= source.width || y < 0 || y >= source.height) return 0;
    if (source.alpha.first == nullptr) return opacity;
    const int alpha = sample_at(source, source.alpha, x, y) * opacity;
    return source.sample_bytes == 1 ? (alpha + 127) / 255 : (alpha + 32767) / 65535;
  }
};

/// What the pixels that share a chroma sample add to it.
struct ChromaSum {
  int pixels;
  int weight;
  int weighted[2];

  template <class Sample>
  FL_FN void blend_into(const draw::Canvas& target, int x, int y) const {
    if (weight == 0) return;
    const int shift = sizeof(Sample) > 1 ? target.unused_low_bits : 0;
    const int whole = pixels * draw::kOpaque;
    FL_UNROLL
    for (int c = 0; c < 2; ++c) {
      Sample& sample = target.colours[c + 1].at<Sample>(x, y);
      const int sum = (sample >> shift) * (whole - weight) + weighted[c] + whole / 2;
      sample = Sample(sum / whole << shift);
    }
  }
};

template <class Sample>
FL_FN void stamp_pixel(const Stamp& stamp, int x, int y, ChromaSum& chroma) {
  const draw::Canvas& target = stamp.target;
  int weight = stamp.weight_at(x, y);
  chroma.pixels += 1;
  if (weight == 0) return;
  const Levels in = levels_at(stamp.source, x - stamp.left, y - stamp.top);
  if (target.alpha.first != nullptr) {
    weight = draw::cover_alpha(target.alpha.at<Sample>(x, y), weight);
  }
  const int unused = target.unused_low_bits;
  draw::blend(target.colours[0].at<Sample>(x, y), stamp.mixes[0](in), weight, unused);
  if (target.colour_count == 1) return;
  if (target.chroma_shift_x == 0) {
    draw::blend(target.colours[1].at<Sample>(x, y), stamp.mixes[1](in), weight, unused);
    draw::blend(target.colours[2].at<Sample>(x, y), stamp.mixes[2](in), weight, unused);
    return;
  }
  chroma.weight += weight;
  chroma.weighted[0] += stamp.mixes[1](in) * weight;
  chroma.weighted[1] += stamp.mixes[2](in) * weight;
}

/// `Sample` is the target's. Cells are counted from the corner of the stamp's area.
template <class Sample>
FL_FN void stamp_cell(const Stamp& stamp, int column, int row) {
  const draw::Canvas& target = stamp.target;
  const int x = stamp.area.left + 2 * column;
  const int top = stamp.area.top + 2 * row;
  ChromaSum chroma{};
  for (int y = top; y < top + 2 && y < target.height; ++y) {
    stamp_pixel<Sample>(stamp, x, y, chroma);
    if (x + 1 < target.width) stamp_pixel<Sample>(stamp, x + 1, y, chroma);
    if (target.chroma_shift_y != 0) continue;
    chroma.blend_into<Sample>(target, x / 2, y);
    chroma = {};
  }
  chroma.blend_into<Sample>(target, x / 2, top / 2);
}

}  // namespace framelane::overlay

#endif
