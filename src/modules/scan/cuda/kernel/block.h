// All that differs between a GPU and the host, for kernels that run on both.
//
// A kernel is a struct whose fields are its arguments, with these members:
//
//   static constexpr const char* kName;  // The struct's name.
//   Size blocks() const;                 // How many to launch, across and down.
//   void operator()(Block& block) const;
//
// The work is done in phases: a function is called for each of the block's threads, and all have
// returned before the next phase starts. Code between phases runs once on the host but in every
// thread of a GPU, so it may only compute from the arguments and from what phases return.
#ifndef FRAMELANE_SCAN_BLOCK_H
#define FRAMELANE_SCAN_BLOCK_H

#ifdef __CUDACC__
#define FL_SHARED __shared__
#define FL_ROLLED _Pragma("unroll 1")
#else
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "modules/scan/kernel/raster.h"
#define FL_SHARED static thread_local
#define FL_ROLLED
#endif

namespace framelane::scan::device {

using Word = unsigned;

constexpr int kThreads = 256;
constexpr int kWarpThreads = 32;
constexpr int kWarps = kThreads / kWarpThreads;
constexpr int kLargestInt = 0x7fffffff;

FL_FN int pieces(int total, int piece) { return (total + piece - 1) / piece; }

FL_FN int offset_in_word(const void* address) {
  return int(reinterpret_cast<unsigned long long>(address) % sizeof(Word));
}

#ifdef __CUDACC__

FL_FN Word load_aligned(const Byte* from) { return *reinterpret_cast<const Word*>(from); }
FL_FN void store_aligned(Byte* to, Word word) { *reinterpret_cast<Word*>(to) = word; }
FL_FN int count_bits(Word word) { return __popc(word); }
FL_FN int lowest_bit(Word word) { return __ffs(word) - 1; }

FL_FN Word atomic_load(const Word* from) { return *static_cast<const volatile Word*>(from); }
FL_FN void atomic_store(Word* to, Word value) { *static_cast<volatile Word*>(to) = value; }
FL_FN void atomic_add(Word* to, Word amount) { atomicAdd(to, amount); }
FL_FN bool atomic_lower(Word* to, Word value) { return atomicMin(to, value) > value; }
FL_FN bool atomic_replace(Word* to, Word old, Word value) {
  return atomicCAS(to, old, value) == old;
}

class Block {
 public:
  FL_FN explicit Block(Size blocks)
      : position_{int(blockIdx.x) % blocks.width, int(blockIdx.x) / blocks.width} {}

  FL_FN Point position() const { return position_; }

  template <class Phase>
  FL_FN void each(const Phase& phase) {
    phase(int(threadIdx.x));
    __syncthreads();
  }
  template <class Phase>
  FL_FN bool any(const Phase& phase) {
    return __syncthreads_or(phase(int(threadIdx.x))) != 0;
  }
  template <class Phase>
  FL_FN int least(const Phase& phase) {
    __shared__ int shared;
    if (threadIdx.x == 0) shared = kLargestInt;
    __syncthreads();
    atomicMin(&shared, phase(int(threadIdx.x)));
    __syncthreads();
    const int result = shared;
    __syncthreads();
    return result;
  }

 private:
  Point position_;
};

#else

/// A misaligned access is fatal on a GPU, so it is here too.
inline Word load_aligned(const Byte* from) {
  if (offset_in_word(from) != 0) std::abort();
  Word word = 0;
  std::memcpy(&word, from, sizeof word);
  return word;
}
inline void store_aligned(Byte* to, Word word) {
  if (offset_in_word(to) != 0) std::abort();
  std::memcpy(to, &word, sizeof word);
}
inline int count_bits(Word word) { return __builtin_popcount(word); }
inline int lowest_bit(Word word) { return __builtin_ctz(word); }

inline Word atomic_load(const Word* from) { return __atomic_load_n(from, __ATOMIC_RELAXED); }
inline void atomic_store(Word* to, Word value) { __atomic_store_n(to, value, __ATOMIC_RELAXED); }
inline void atomic_add(Word* to, Word amount) { __atomic_fetch_add(to, amount, __ATOMIC_RELAXED); }
/// Returns whether `*to` was `old`, and so has changed.
inline bool atomic_replace(Word* to, Word old, Word value) {
  return __atomic_compare_exchange_n(to, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
/// Returns whether `*to` was above `value`, and so has changed.
inline bool atomic_lower(Word* to, Word value) {
  for (Word old = atomic_load(to); old > value; old = atomic_load(to)) {
    if (atomic_replace(to, old, value)) return true;
  }
  return false;
}

/// Takes the threads of each phase one at a time, in an order that `seed` scrambles.
class Block {
 public:
  Block(Point position, uint32_t seed) : position_(position), random_(seed) {}

  Point position() const { return position_; }

  template <class Phase>
  void each(const Phase& phase) {
    random_ = random_ * 1664525 + 1013904223;
    const uint32_t first = random_ >> 24;
    const uint32_t odd_step = random_ >> 16 | 1;
    for (uint32_t turn = 0; turn < kThreads; ++turn) {
      phase(static_cast<int>((first + turn * odd_step) % kThreads));
    }
  }
  /// Whether the phase returns true for some thread.
  template <class Phase>
  bool any(const Phase& phase) {
    bool result = false;
    each([&](int thread) { result = phase(thread) || result; });
    return result;
  }
  /// The least that the phase returns.
  template <class Phase>
  int least(const Phase& phase) {
    int result = kLargestInt;
    each([&](int thread) { result = lesser(result, phase(thread)); });
    return result;
  }

 private:
  Point position_;
  uint32_t random_;
};

#endif

}  // namespace framelane::scan::device

#endif
