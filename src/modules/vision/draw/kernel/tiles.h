// Painting a list of primitives tile by tile, as a GPU does. This file compiles under NVRTC and for
// the host.
#ifndef FRAMELANE_DRAW_TILES_H
#define FRAMELANE_DRAW_TILES_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/canvas.h"
#endif

namespace framelane::draw {

constexpr int kTileSide = 32;
/// One for each cell of a tile.
constexpr int kThreads = kTileSide * kTileSide / 4;

/// In the order that they are painted.
struct PrimitiveList {
  const Primitive* first;
  int count;
  const unsigned char* masks;
};

FL_FN int tile_columns(const Canvas& canvas) { return (canvas.width + kTileSide - 1) / kTileSide; }

FL_FN int tile_count(const Canvas& canvas) {
  return tile_columns(canvas) * ((canvas.height + kTileSide - 1) / kTileSide);
}

FL_FN bool may_touch_tile(const Primitive& primitive, int left, int top) {
  constexpr int kHalf = kTileSide / 2;
  constexpr float kPastCorner = kHalf * 1.5F;
  return primitive.area.meets({left, top, left + kTileSide, top + kTileSide}) &&
         (primitive.mask != Primitive::kNoMask ||
          primitive.distance(float(left + kHalf), float(top + kHalf)) < kPastCorner);
}

FL_FN void paint_if_touched(const Canvas& canvas, const Primitive& primitive,
                            const unsigned char* masks, int x, int y) {
  if (!primitive.area.meets({x, y, x + 2, y + 2})) return;
  const Weights weights = weigh(primitive, masks, x, y);
  if (canvas.sample_bytes == 1) {
    paint_cell<unsigned char>(canvas, primitive.ink, weights, x, y);
  } else {
    paint_cell<unsigned short>(canvas, primitive.ink, weights, x, y);
  }
}

/// The threads sift the primitives together, one each, and then each paints its own cell with those
/// that remain. `block.any(work)` calls `work(thread)` on every thread, waits for them all, and
/// tells whether any returned true. They share `touching`, which has a flag for each.
template <class Block>
FL_FN void paint_tile(const Canvas& canvas, const PrimitiveList& list, int tile, const Block& block,
                      bool* touching) {
  if (tile >= tile_count(canvas)) return;
  const int left = tile % tile_columns(canvas) * kTileSide;
  const int top = tile / tile_columns(canvas) * kTileSide;
  const int total = list.count;
  for (int first = 0; first < total; first += kThreads) {
    const Primitive* primitives = list.first + first;
    const bool is_touched = block.any([&](int thread) {
      touching[thread] = first + thread < total && may_touch_tile(primitives[thread], left, top);
      return touching[thread];
    });
    if (!is_touched) continue;
    block.any([&](int thread) {
      const int x = left + thread % (kTileSide / 2) * 2;
      const int y = top + thread / (kTileSide / 2) * 2;
      if (x >= canvas.width || y >= canvas.height) return false;
      for (int i = 0; i < kThreads; ++i) {
        if (touching[i]) paint_if_touched(canvas, primitives[i], list.masks, x, y);
      }
      return true;
    });
  }
}

#ifdef __CUDACC__

struct DeviceBlock {
  template <class Work>
  FL_FN bool any(const Work& work) const {
    return __syncthreads_or(work(int(threadIdx.x))) != 0;
  }
};

#endif

}  // namespace framelane::draw

#endif
