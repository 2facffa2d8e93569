// A GPU's thread block, as the Threads of a ParallelBlock. Compiles under NVRTC only.
#ifndef FRAMELANE_TRACK_KERNEL_GPU_THREADS_H
#define FRAMELANE_TRACK_KERNEL_GPU_THREADS_H

#include "modules/track/tracker/kernel/block.h"

#ifdef __CUDACC__

namespace framelane::track {

constexpr int kLanes = 32;

/// 2^`shift` neighbouring lanes of a warp, in a block of `kBlockSize`.
template <int kBlockSize>
struct GpuTeam {
  int shift;

  FL_FN int size() const { return 1 << shift; }
  FL_FN int rank() const { return int(threadIdx.x) & (size() - 1); }
  FL_FN int number() const { return int(threadIdx.x) >> shift; }
  FL_FN int how_many() const { return kBlockSize >> shift; }

  FL_FN int sum(int mine) const {
    return combine(mine, [](int a, int b) { return a + b; });
  }

  template <class Number>
  FL_FN Number greatest(Number mine) const {
    return combine(mine, [](Number a, Number b) { return a > b ? a : b; });
  }

  template <class Number, class Operation>
  FL_FN Number combine(Number mine, const Operation& operation) const {
    const unsigned members = ~0U >> (kLanes - size()) << (threadIdx.x % kLanes - rank());
    __syncwarp(members);
    FL_ROLLED
    for (int distance = size() / 2; distance > 0; distance /= 2) {
      mine = operation(mine, __shfl_xor_sync(members, mine, distance));
    }
    return mine;
  }
};

/// `kSize` is a multiple of kLanes.
template <int kSize>
struct GpuThreads {
  using Team = GpuTeam<kSize>;
  static constexpr int kListLength = kSize + 256;

  FL_FN int rank() const { return int(threadIdx.x); }
  FL_FN int size() const { return kSize; }
  FL_FN void meet() const { __syncthreads(); }
  FL_FN bool meet_any(bool mine) const { return __syncthreads_or(mine) != 0; }
  FL_FN void raise_to(unsigned long long& most, unsigned long long value) const {
    atomicMax(&most, value);
  }

  /// The largest teams of which there are at least `count`.
  FL_FN Team team_for(int count) const {
    int shift = 0;
    FL_UNROLL
    for (int size = 2; size <= kLanes; size *= 2) shift += int(count <= kSize / size);
    return {shift};
  }

  FL_FN Team whole_warp() const { return team_for(1); }

  FL_FN int* list() const {
    __shared__ int numbers[kListLength];
    return numbers;
  }

  FL_FN int meet_greatest(int mine) const {
    __shared__ int of_warps[kSize / kLanes];
    mine = whole_warp().greatest(mine);
    if (rank() % kLanes == 0) of_warps[rank() / kLanes] = mine;
    __syncthreads();
    for (int warp = 0; warp < kSize / kLanes; ++warp) mine = max(mine, of_warps[warp]);
    __syncthreads();
    return mine;
  }

  /// The threads must meet between two votes.
  FL_FN Votes vote(bool mine) const {
    __shared__ int of_warps[kSize / kLanes];
    const unsigned ballot = __ballot_sync(~0U, mine);
    const int lane = rank() % kLanes;
    const int warp = rank() / kLanes;
    if (lane == 0) of_warps[warp] = __popc(ballot);
    Votes votes{__popc(ballot & ((1U << lane) - 1)), __syncthreads_count(mine)};
    if (warp == 0 || ballot == 0) return votes;
    votes.before += whole_warp().sum(lane < warp ? of_warps[lane] : 0);
    return votes;
  }
};

}  // namespace framelane::track

#endif

#endif
