// All that differs between a GPU and the host, for tracking.
//
// A block shares loops out among its threads, and all have finished one before any goes on. Code
// outside those loops runs in every thread, so it may write only where is_first(), and only what no
// thread can still be reading: meet() first if need be.
#ifndef FRAMELANE_TRACK_KERNEL_BLOCK_H
#define FRAMELANE_TRACK_KERNEL_BLOCK_H

#ifndef __CUDACC__
#include "framelane/kernel/pixel.h"
#endif

namespace framelane::track {

/// Of the threads that voted yes: how many come before this one, and how many there are.
struct Votes {
  int before;
  int total;
};

/// The loops, over any `Threads`: a GPU's, or in tests the host's.
template <class Threads>
struct ParallelBlock : Threads {
  FL_FN bool is_first() const { return this->rank() == 0; }

  template <class Work>
  FL_FN void each(int count, const Work& work) const {
    for (int item = this->rank(); item < count; item += this->size()) work(item);
    this->meet();
  }

  /// Calls `work(row, column)` for the few pairs that pass `gate_for(row)(column)`.
  template <class GateFor, class Work>
  FL_FN void each_pair(int rows, int columns, const GateFor& gate_for, const Work& work) const {
    each(rows * columns, [&](int item) {
      if (gate_for(item / columns)(item % columns)) work(item / columns, item % columns);
    });
  }

  /// Calls `work_for(row)(column)`, which must not raise_to(): the host does a row in vector lanes.
  template <class WorkFor>
  FL_FN void each_in_rows(int rows, int columns, const WorkFor& work_for) const {
    each(rows * columns, [&](int item) { work_for(item / columns)(item % columns); });
  }

  /// The greatest that `work` returns, or zero.
  template <class Work>
  FL_FN int greatest(int count, const Work& work) const {
    int most = 0;
    for (int item = this->rank(); item < count; item += this->size()) {
      const int value = work(item);
      if (value > most) most = value;
    }
    return this->meet_greatest(most);
  }

  /// Like each(), and tells whether any call returned true.
  template <class Work>
  FL_FN bool any(int count, const Work& work) const {
    bool found = false;
    for (int item = this->rank(); item < count; item += this->size()) found |= work(item);
    return this->meet_any(found);
  }

  /// Calls `place(item, number)` for the items that `keep`, numbered in order. Returns how many.
  template <class Keep, class Place>
  FL_FN int compact(int count, const Keep& keep, const Place& place) const {
    int kept = 0;
    for (int first = 0; first < count; first += this->size()) {
      const int item = first + this->rank();
      const bool keeps = item < count && keep(item);
      const Votes votes = this->vote(keeps);
      if (keeps) place(item, kept + votes.before);
      kept += votes.total;
      this->meet();
    }
    return kept;
  }
};

#ifdef __CUDACC__

/// A thread block of `kSize`, a multiple of 32.
template <int kSize>
struct GpuThreads {
  static constexpr int kLanes = 32;

  FL_FN int rank() const { return int(threadIdx.x); }
  FL_FN int size() const { return kSize; }
  FL_FN void meet() const { __syncthreads(); }
  FL_FN bool meet_any(bool mine) const { return __syncthreads_or(mine) != 0; }
  FL_FN void raise_to(unsigned long long& most, unsigned long long value) const {
    atomicMax(&most, value);
  }

  FL_FN int meet_greatest(int mine) const {
    __shared__ int of_warps[kSize / kLanes];
    for (int distance = kLanes / 2; distance > 0; distance /= 2) {
      mine = max(mine, __shfl_xor_sync(~0U, mine, distance));
    }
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
    if (lane == 0) of_warps[rank() / kLanes] = __popc(ballot);
    __syncthreads();
    Votes votes{__popc(ballot & ((1U << lane) - 1)), 0};
    for (int warp = 0; warp < kSize / kLanes; ++warp) {
      if (warp < rank() / kLanes) votes.before += of_warps[warp];
      votes.total += of_warps[warp];
    }
    return votes;
  }
};

#else

/// The same loops in one thread.
struct HostBlock {
  bool is_first() const { return true; }
  void meet() const {}
  /// Within a loop, the one way for several items to write to the same place.
  void raise_to(unsigned long long& most, unsigned long long value) const {
    if (value > most) most = value;
  }

  template <class Work>
  void each(int count, const Work& work) const {
    for (int item = 0; item < count; ++item) work(item);
  }

  /// The gate runs in vector lanes, and those that pass are listed without a branch.
  template <class GateFor, class Work>
  void each_pair(int rows, int columns, const GateFor& gate_for, const Work& work) const {
    constexpr int kChunk = 256;
    int passes[kChunk];
    int passed[kChunk];
    for (int row = 0; row < rows; ++row) {
      const auto gate = gate_for(row);
      for (int first = 0; first < columns; first += kChunk) {
        const int size = columns - first < kChunk ? columns - first : kChunk;
        for (int place = 0; place < size; ++place) passes[place] = int(gate(first + place));
        int count = 0;
        for (int place = 0; place < size; ++place) {
          passed[count] = first + place;
          count += passes[place];
        }
        for (int place = 0; place < count; ++place) work(row, passed[place]);
      }
    }
  }

  template <class WorkFor>
  void each_in_rows(int rows, int columns, const WorkFor& work_for) const {
    for (int row = 0; row < rows; ++row) {
      const auto work = work_for(row);
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int column = 0; column < columns; ++column) work(column);
    }
  }

  template <class Work>
  int greatest(int count, const Work& work) const {
    int most = 0;
    for (int item = 0; item < count; ++item) {
      const int value = work(item);
      if (value > most) most = value;
    }
    return most;
  }

  template <class Work>
  bool any(int count, const Work& work) const {
    bool found = false;
    for (int item = 0; item < count; ++item) found |= work(item);
    return found;
  }

  template <class Keep, class Place>
  int compact(int count, const Keep& keep, const Place& place) const {
    int kept = 0;
    for (int item = 0; item < count; ++item) {
      if (keep(item)) place(item, kept++);
    }
    return kept;
  }
};

#endif

}  // namespace framelane::track

#endif
