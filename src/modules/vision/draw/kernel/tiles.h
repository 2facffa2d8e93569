// The two kernels: one lists each picture's primitives, and one paints them tile by tile. This
// file compiles under NVRTC and for the host.
#ifndef FRAMELANE_DRAW_TILES_H
#define FRAMELANE_DRAW_TILES_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/canvas.h"
#include "modules/vision/draw/kernel/scene.h"
#endif

namespace framelane::draw {

constexpr int kTileSide = 32;
/// One for each cell of a tile.
constexpr int kThreads = kTileSide * kTileSide / 4;
constexpr int kListingBlocks = 8;

/// One picture's work.
struct Job {
  Scene scene;
  Canvas canvas;
  Primitive* primitives;  ///< Has room for the slots of as many records as there may be.

  FL_FN int tile_columns() const { return (canvas.width + kTileSide - 1) / kTileSide; }
  FL_FN int tile_count() const {
    return tile_columns() * ((canvas.height + kTileSide - 1) / kTileSide);
  }
};

/// For each of a job's `kListingBlocks * kThreads` threads.
FL_FN void list_primitives(const Job& job, int thread) {
  const int count = job.scene.records.count();
  const int total = count * job.scene.slots();
  for (int index = thread; index < total; index += kListingBlocks * kThreads) {
    job.primitives[index] = job.scene.primitive(index, count);
  }
}

FL_FN bool may_touch_tile(const Primitive& primitive, int left, int top) {
  constexpr int kHalf = kTileSide / 2;
  constexpr float kPastCorner = kHalf * 1.5F;
  return primitive.area.meets({left, top, left + kTileSide, top + kTileSide}) &&
         (primitive.mask != Primitive::kNoMask ||
          primitive.distance(float(left + kHalf), float(top + kHalf)) < kPastCorner);
}

FL_FN void paint_if_touched(const Job& job, const Primitive& primitive, int x, int y) {
  if (!primitive.area.meets({x, y, x + 2, y + 2})) return;
  const Weights weights = weigh(primitive, job.scene.lettering.masks, x, y);
  if (job.canvas.sample_bytes == 1) {
    paint_cell<unsigned char>(job.canvas, primitive.ink, weights, x, y);
  } else {
    paint_cell<unsigned short>(job.canvas, primitive.ink, weights, x, y);
  }
}

/// The threads sift the primitives together, one each, and then each paints its own cell with those
/// that remain. `block.any(work)` calls `work(thread)` on every thread, waits for them all, and
/// tells whether any returned true. They share `touching`, which has a flag for each.
template <class Block>
FL_FN void paint_tile(const Job& job, int tile, const Block& block, bool* touching) {
  if (tile >= job.tile_count()) return;
  const int left = tile % job.tile_columns() * kTileSide;
  const int top = tile / job.tile_columns() * kTileSide;
  const int total = job.scene.records.count() * job.scene.slots();
  for (int first = 0; first < total; first += kThreads) {
    const Primitive* primitives = job.primitives + first;
    const bool is_touched = block.any([&](int thread) {
      touching[thread] = first + thread < total && may_touch_tile(primitives[thread], left, top);
      return touching[thread];
    });
    if (!is_touched) continue;
    block.any([&](int thread) {
      const int x = left + thread % (kTileSide / 2) * 2;
      const int y = top + thread / (kTileSide / 2) * 2;
      if (x >= job.canvas.width || y >= job.canvas.height) return false;
      for (int i = 0; i < kThreads; ++i) {
        if (touching[i]) paint_if_touched(job, primitives[i], x, y);
      }
      return true;
    });
  }
}

/// The one parameter of both kernels.
struct Launch {
  const Job* jobs;
  int blocks_per_job;
};

#ifdef __CUDACC__

struct DeviceBlock {
  template <class Work>
  FL_FN bool any(const Work& work) const {
    return __syncthreads_or(work(int(threadIdx.x))) != 0;
  }
};

extern "C" __global__ void __launch_bounds__(kThreads) draw_list(const Launch launch) {
  const int block = int(blockIdx.x) % launch.blocks_per_job;
  list_primitives(launch.jobs[int(blockIdx.x) / launch.blocks_per_job],
                  block * kThreads + int(threadIdx.x));
}

extern "C" __global__ void __launch_bounds__(kThreads) draw_paint(const Launch launch) {
  __shared__ bool touching[kThreads];
  paint_tile(launch.jobs[int(blockIdx.x) / launch.blocks_per_job],
             int(blockIdx.x) % launch.blocks_per_job, DeviceBlock{}, touching);
}

#endif

}  // namespace framelane::draw

#endif
