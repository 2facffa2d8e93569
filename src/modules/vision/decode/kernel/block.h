// All that differs between a GPU and the host, for decoding.
//
// A Block shares loops out among its threads, and all have finished one before any goes on. Code
// outside those loops runs in every thread of a GPU, so it may write only where is_first().
#ifndef FRAMELANE_VISION_DECODE_KERNEL_BLOCK_H
#define FRAMELANE_VISION_DECODE_KERNEL_BLOCK_H

#include "modules/tensor/kernel/elements.h"

namespace framelane::vision::decode {

/// A score of 0 or more and an index, which order as the best first and then the earliest. No two
/// are equal, so a result never depends on the order in which they are met. Zero stands for none.
using Key = unsigned long long;

FL_FN Key key_of(float score, int index) {
  return Key(kernel::bits_of(score)) << 32 | ~static_cast<unsigned>(index);
}
FL_FN float score_of(Key key) { return kernel::float_from_bits(static_cast<unsigned>(key >> 32)); }
FL_FN int index_of(Key key) { return static_cast<int>(~static_cast<unsigned>(key)); }
FL_FN Key greater(Key a, Key b) { return a > b ? a : b; }

constexpr int kThreads = 256;

#ifdef __CUDACC__

/// Adds one, and returns the value before.
FL_FN int take_number(int& counter) { return atomicAdd(&counter, 1); }

struct Block {
  FL_FN bool is_first() const { return threadIdx.x == 0; }
  FL_FN void meet() const { __syncthreads(); }

  template <class Work>
  FL_FN void each(int count, const Work& work) const {
    for (int item = threadIdx.x; item < count; item += kThreads) work(item);
    __syncthreads();
  }

  template <class Work>
  FL_FN Key greatest(int count, const Work& work) const {
    constexpr int kLanes = 32;
    __shared__ Key of_warps[kThreads / kLanes];
    Key best = 0;
    for (int item = threadIdx.x; item < count; item += kThreads) {
      best = greater(best, work(item, best));
    }
    for (int distance = kLanes / 2; distance > 0; distance /= 2) {
      best = greater(best, __shfl_xor_sync(~0U, best, distance));
    }
    if (threadIdx.x % kLanes == 0) of_warps[threadIdx.x / kLanes] = best;
    __syncthreads();
    for (int warp = 0; warp < kThreads / kLanes; ++warp) best = greater(best, of_warps[warp]);
    __syncthreads();
    return best;
  }
};

#else

inline int take_number(int& counter) { return counter++; }

struct Block {
  bool is_first() const { return true; }
  /// Lets every thread see what the first has written.
  void meet() const {}

  template <class Work>
  void each(int count, const Work& work) const {
    for (int item = 0; item < count; ++item) work(item);
  }

  /// The greatest of `work(item, bar)`. An item that cannot beat `bar` may as well return 0.
  template <class Work>
  Key greatest(int count, const Work& work) const {
    Key best = 0;
    for (int item = 0; item < count; ++item) best = greater(best, work(item, best));
    return best;
  }
};

#endif

}  // namespace framelane::vision::decode

#endif
