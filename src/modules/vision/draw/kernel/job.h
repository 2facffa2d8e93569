// Draw's two kernels: one lists each picture's primitives, and one paints them. This file compiles
// under NVRTC and for the host.
#ifndef FRAMELANE_DRAW_JOB_H
#define FRAMELANE_DRAW_JOB_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/scene.h"
#include "modules/vision/draw/kernel/tiles.h"
#endif

namespace framelane::draw {

constexpr int kListingBlocks = 8;

/// One picture's work.
struct Job {
  Scene scene;
  Canvas canvas;
  Primitive* primitives;  ///< Has room for the slots of as many records as there may be.
};

/// For each of a job's `kListingBlocks * kThreads` threads.
FL_FN void list_primitives(const Job& job, int thread) {
  const int count = job.scene.records.count();
  const int total = count * job.scene.slots();
  for (int index = thread; index < total; index += kListingBlocks * kThreads) {
    job.primitives[index] = job.scene.primitive(index, count);
  }
}

template <class Block>
FL_FN void paint_tile(const Job& job, int tile, const Block& block, bool* touching) {
  const int count = job.scene.records.count() * job.scene.slots();
  paint_tile(job.canvas, {job.primitives, count, job.scene.lettering.masks}, tile, block, touching);
}

/// The one parameter of both kernels.
struct Launch {
  const Job* jobs;
  int blocks_per_job;
};

#ifdef __CUDACC__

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
