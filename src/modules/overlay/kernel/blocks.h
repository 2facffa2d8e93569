// How a GPU's thread blocks share the work. This file compiles under NVRTC and for the host.
//
// Every block has draw::kThreads threads, and `Block` is as for draw::paint_tile().
#ifndef FRAMELANE_OVERLAY_BLOCKS_H
#define FRAMELANE_OVERLAY_BLOCKS_H

#ifndef __CUDACC__
#include "modules/overlay/kernel/census.h"
#include "modules/overlay/kernel/figures.h"
#include "modules/overlay/kernel/stamp.h"
#include "modules/vision/draw/kernel/tiles.h"
#endif

namespace framelane::overlay {

static_assert(draw::kThreads == kLevels, "a block has a thread for each level");

/// The grid of the kernels that stride over their work, so that one graph serves every size.
constexpr int kBlocks = 256;

struct FiguresJob {
  Figures figures;
  draw::Canvas canvas;
  draw::Primitive* primitives;  ///< Has room for the slots of as many records as there may be.
};

struct CensusJob {
  Census census;
  unsigned* counts;  ///< kLevels for each of kBlocks.
};

FL_FN void list_figures(const FiguresJob& job, int block, int thread) {
  const int count = job.figures.count();
  for (int i = block * draw::kThreads + thread; i < count; i += kBlocks * draw::kThreads) {
    job.primitives[i] = job.figures.primitive(i);
  }
}

template <class Block>
FL_FN void paint_figures(const FiguresJob& job, int tile, const Block& block, bool* touching) {
  paint_tile(job.canvas, {job.primitives, job.figures.count(), nullptr}, tile, block, touching);
}

FL_FN void stamp_rows(const Stamp& stamp, int block, int thread) {
  for (int row = block; row < stamp.cell_rows(); row += kBlocks) {
    for (int column = thread; column < stamp.cell_columns(); column += draw::kThreads) {
      if (stamp.target.sample_bytes == 1) {
        stamp_cell<unsigned char>(stamp, column, row);
      } else {
        stamp_cell<unsigned short>(stamp, column, row);
      }
    }
  }
}

FL_FN void add_one(unsigned* count) {
#ifdef __CUDACC__
  atomicAdd(count, 1U);
#else
  *count += 1;
#endif
}

/// The block's threads share `counts`, which has room for kLevels.
template <class Block>
FL_FN void count_rows(const CensusJob& job, int index, const Block& block, unsigned* counts) {
  const Census& census = job.census;
  block.any([&](int level) {
    counts[level] = 0;
    return true;
  });
  block.any([&](int thread) {
    for (int y = index; y < census.picture.height; y += kBlocks) {
      for (int x = thread; x < census.picture.width; x += draw::kThreads) {
        if (census.counts(x, y)) add_one(counts + census.level_at(x, y));
      }
    }
    return true;
  });
  block.any([&](int level) {
    job.counts[index * kLevels + level] = counts[level];
    return true;
  });
}

/// For one block, whose threads share `totals`, which has room for kLevels.
template <class Block>
FL_FN void sum_counts(const CensusJob& job, const Block& block, unsigned long long* totals) {
  block.any([&](int level) {
    unsigned long long total = 0;
    for (int index = 0; index < kBlocks; ++index) total += job.counts[index * kLevels + level];
    totals[level] = total;
    return true;
  });
  block.any([&](int bin) {
    if (bin < job.census.bins) job.census.set_share(bin, totals);
    return true;
  });
}

#ifdef __CUDACC__

extern "C" __global__ void __launch_bounds__(draw::kThreads) overlay_list(const FiguresJob* job) {
  list_figures(*job, int(blockIdx.x), int(threadIdx.x));
}

extern "C" __global__ void __launch_bounds__(draw::kThreads) overlay_paint(const FiguresJob* job) {
  __shared__ bool touching[draw::kThreads];
  paint_figures(*job, int(blockIdx.x), draw::DeviceBlock{}, touching);
}

extern "C" __global__ void __launch_bounds__(draw::kThreads) overlay_stamp(const Stamp* job) {
  const Stamp stamp = *job;
  stamp_rows(stamp, int(blockIdx.x), int(threadIdx.x));
}

extern "C" __global__ void __launch_bounds__(draw::kThreads) overlay_count(const CensusJob* job) {
  __shared__ unsigned counts[kLevels];
  count_rows(*job, int(blockIdx.x), draw::DeviceBlock{}, counts);
}

extern "C" __global__ void __launch_bounds__(draw::kThreads) overlay_sum(const CensusJob* job) {
  __shared__ unsigned long long totals[kLevels];
  sum_counts(*job, draw::DeviceBlock{}, totals);
}

#endif

}  // namespace framelane::overlay

#endif
