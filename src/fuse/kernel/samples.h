// How a fused kernel reads and writes the samples of a row. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_FUSE_KERNEL_SAMPLES_H
#define FRAMELANE_FUSE_KERNEL_SAMPLES_H

#include "core/kernel/float_bits.h"

namespace framelane::kernel {

using U8 = unsigned char;
using U16 = unsigned short;

struct Surface {
  U8* planes[3];
  unsigned strides[3];
  int width;
  int height;

  /// A thread's `offset` seldom changes, so the sum is in the order that leaves one instruction.
  FL_FN U8* at(int plane, unsigned offset, unsigned y) const {
    return planes[plane] + offset + static_cast<unsigned long long>(y) * strides[plane];
  }
};

// Integers and floats are converted through the bits of 2^23 + n, since a GPU's conversion
// instructions run at an eighth of the speed of its arithmetic.
constexpr float kTwoTo23 = 8388608.0F;
constexpr unsigned kBitsOfTwoTo23 = 0x4B000000U;

#ifdef __CUDACC__
/// Unlike __ldg, this lets the compiler merge two loads of one address.
template <class T>
FL_FN unsigned fetch(const T* address) {
  unsigned value;
  if constexpr (sizeof(T) == 1) asm("ld.global.nc.u8 %0, [%1];" : "=r"(value) : "l"(address));
  if constexpr (sizeof(T) == 2) asm("ld.global.nc.u16 %0, [%1];" : "=r"(value) : "l"(address));
  if constexpr (sizeof(T) == 4) asm("ld.global.nc.u32 %0, [%1];" : "=r"(value) : "l"(address));
  return value;
}
FL_FN void assume_global(const void* address) { __builtin_assume(__isGlobal(address)); }
FL_FN unsigned pick_bytes(unsigned low, unsigned high, unsigned nibbles) {
  return __byte_perm(low, high, nibbles);
}
#else
template <class T>
FL_FN unsigned fetch(const T* address) {
  T value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}
FL_FN void assume_global(const void* /*address*/) {}
FL_FN unsigned pick_bytes(unsigned low, unsigned high, unsigned nibbles) {
  const unsigned long long both = static_cast<unsigned long long>(high) << 32 | low;
  unsigned picked = 0;
  for (int i = 0; i < 4; ++i) picked |= (both >> (nibbles >> 4 * i & 7) * 8 & 0xFF) << 8 * i;
  return picked;
}
#endif

/// Samples of `kBits` bits in a byte or two, above `kShift` unused ones.
template <int kBits, int kShift = 0>
struct Samples {
  static constexpr int kBytes = kBits > 8 ? 2 : 1;
  static constexpr float kLargest = (1 << kBits) - 1;

  /// Sample number `position` of the word `bits`.
  static FL_FN float unpack(unsigned bits, int position = 0) {
    const unsigned nibbles = kBytes == 1 ? 0x3214 + position : 0x3254 + 0x22 * position;
    const float biased =
        float_from_bits(pick_bytes(kBitsOfTwoTo23, bits >> kShift & kMask, nibbles));
    return fmaf(biased, 1 / kLargest, -kTwoTo23 * (1 / kLargest));
  }

  static FL_FN float load(const U8* row, int index = 0) {
    if (kBytes == 1) return unpack(fetch(row + index));
    return unpack(fetch(reinterpret_cast<const U16*>(row) + index));
  }

  /// The aligned pair of samples that holds sample `index` of a row, in one load.
  static FL_FN unsigned load_pair(const Surface& from, int plane, int index, int y) {
    const U8* pair = from.at(plane, (index & ~1) * kBytes, y);
    if (kBytes == 1) return fetch(reinterpret_cast<const U16*>(pair));
    return fetch(reinterpret_cast<const unsigned*>(pair));
  }

  /// Stores the first `count` of `values` from sample `index` on, in whole words if it can.
  template <int kCount>
  static FL_FN void store(U8* row, int index, const float (&values)[kCount], int count) {
    unsigned low_bits[kCount];
    FL_UNROLL
    for (int i = 0; i < kCount; ++i) {
      low_bits[i] = bits_of(fmaf(values[i], kLargest, kTwoTo23)) << kShift;
    }
    U8* start = row + index * kBytes;
    assume_global(start);
    if (kCount * kBytes % 4 == 0 && count >= kCount) {
      Words<(kCount * kBytes + 3) / 4> words;
      FL_UNROLL
      for (int i = 0; i < kCount * kBytes / 4; ++i)
        words.values[i] = pack(low_bits + i * 4 / kBytes);
      *reinterpret_cast<decltype(words)*>(start) = words;
      return;
    }
    FL_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < count && kBytes == 1) start[i] = static_cast<U8>(low_bits[i]);
      if (i < count && kBytes == 2)
        reinterpret_cast<U16*>(start)[i] = static_cast<U16>(low_bits[i]);
    }
  }

 private:
  static constexpr unsigned kMask = kShift == 0 ? ~0U : ((1U << kBits) - 1) * 0x10001U;

  template <int kCount>
  struct alignas(kCount % 4 == 0   ? 16
                 : kCount % 2 == 0 ? 8
                                   : 4) Words {
    unsigned values[kCount];
  };

  static FL_FN unsigned pack(const unsigned* samples) {
    if (kBytes == 2) return pick_bytes(samples[0], samples[1], 0x5410);
    return pick_bytes(pick_bytes(samples[0], samples[1], 0x40),
                      pick_bytes(samples[2], samples[3], 0x40), 0x5410);
  }
};

}  // namespace framelane::kernel

#endif
