// How a fused kernel loads and stores each pixel format. Compiles under NVRTC and for the host.
//
// A layout loads one pixel, and stores a block of 4 by 2 whose corner is a multiple of that size.
// Rows that are stored to are aligned to 16 bytes; rows that are loaded, to load_alignment()
// of program.h.
#ifndef FRAMELANE_FUSE_KERNEL_LAYOUTS_H
#define FRAMELANE_FUSE_KERNEL_LAYOUTS_H

#include "framelane/kernel/pixel.h"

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

struct Block {
  Pixel rows[2][4];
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
FL_FN float float_from_bits(unsigned bits) { return __uint_as_float(bits); }
FL_FN unsigned bits_of(float value) { return __float_as_uint(value); }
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
FL_FN float float_from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
FL_FN unsigned bits_of(float value) { return __builtin_bit_cast(unsigned, value); }
FL_FN unsigned pick_bytes(unsigned low, unsigned high, unsigned nibbles) {
  const unsigned long long both = static_cast<unsigned long long>(high) << 32 | low;
  unsigned picked = 0;
  for (int i = 0; i < 4; ++i) picked |= (both >> (nibbles >> 4 * i & 7) * 8 & 0xFF) << 8 * i;
  return picked;
}
#endif

/// Samples of `kBits` bits, kept at the top of a byte or of two.
template <int kBits>
struct Samples {
  static constexpr int kBytes = kBits > 8 ? 2 : 1;
  static constexpr int kShift = 8 * kBytes - kBits;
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

/// Stores channels `kFirst` onward of both rows of `block` in one plane.
template <int kBits, int kChannels, int kFirst = 0, bool kSwapRedAndBlue = false>
FL_FN void store_plane(const Surface& to, int plane, int x, int y, const Block& block) {
  FL_UNROLL
  for (int row = 0; row < 2; ++row) {
    if (y + row >= to.height) break;
    float values[4 * kChannels];
    FL_UNROLL
    for (int i = 0; i < 4 * kChannels; ++i) {
      const int channel = i % kChannels;
      const bool swapped = kSwapRedAndBlue && channel < 3;
      values[i] = block.rows[row][i / kChannels].c[kFirst + (swapped ? 2 - channel : channel)];
    }
    Samples<kBits>::store(to.at(plane, 0, y + row), x * kChannels, values,
                          (to.width - x) * kChannels);
  }
}

/// The mean of pixels 2 * pair and the next, or the first alone at the picture's edge.
FL_FN Pixel mean_of_pair(const Pixel (&row)[4], int pair, int pixels_left) {
  const Pixel first = row[2 * pair];
  return 2 * pair + 1 < pixels_left ? (first + row[2 * pair + 1]) * 0.5F : first;
}

/// Grey, RGB and their kin, and a luma or interleaved chroma layer.
template <int kBits, int kChannelCount, bool kSwapRedAndBlue>
struct Packed {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    const U8* pixel = from.at(0, x * kChannelCount * Samples<kBits>::kBytes, y);
    Pixel p{};
    FL_UNROLL
    for (int channel = 0; channel < kChannelCount; ++channel) {
      p.c[kSwapRedAndBlue && channel < 3 ? 2 - channel : channel] =
          Samples<kBits>::load(pixel, channel);
    }
    return p;
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<kBits, kChannelCount, 0, kSwapRedAndBlue>(to, 0, x, y, block);
  }
};

/// YUV 4:4:4, and a planar chroma layer.
template <int kChannelCount>
struct Planar {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    Pixel p{};
    FL_UNROLL
    for (int plane = 0; plane < kChannelCount; ++plane) {
      p.c[plane] = Samples<8>::load(from.at(plane, x, y));
    }
    return p;
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<8, 1, 0>(to, 0, x, y, block);
    store_plane<8, 1, 1>(to, 1, x, y, block);
    if (kChannelCount == 3) store_plane<8, 1, 2>(to, 2, x, y, block);
  }
};

template <int kBits, bool kInterleaved>
struct Yuv420 {
  using Sample = Samples<kBits>;

  /// Loads in pairs, which neighbouring pixels share once the compiler has merged them.
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    const float luma = Sample::unpack(Sample::load_pair(from, 0, x, y), x & 1);
    if (!kInterleaved) {
      return {{luma, Sample::load(from.at(1, x >> 1, y >> 1)),
               Sample::load(from.at(2, x >> 1, y >> 1))}};
    }
    const unsigned chroma = Sample::load_pair(from, 1, x, y >> 1);
    return {{luma, Sample::unpack(chroma, 0), Sample::unpack(chroma, 1)}};
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<kBits, 1>(to, 0, x, y, block);
    Pixel means[2];
    FL_UNROLL
    for (int pair = 0; pair < 2; ++pair) {
      const Pixel top = mean_of_pair(block.rows[0], pair, to.width - x);
      const Pixel bottom = mean_of_pair(block.rows[1], pair, to.width - x);
      means[pair] = y + 1 < to.height ? (top + bottom) * 0.5F : top;
    }
    const int pairs_left = (to.width - x + 1) / 2;
    if (kInterleaved) {
      const float values[] = {means[0].c[1], means[0].c[2], means[1].c[1], means[1].c[2]};
      return Sample::store(to.at(1, 0, y / 2), x, values, 2 * pairs_left);
    }
    FL_UNROLL
    for (int plane = 1; plane < 3; ++plane) {
      const float values[] = {means[0].c[plane], means[1].c[plane]};
      Sample::store(to.at(plane, 0, y / 2), x / 2, values, pairs_left);
    }
  }
};

/// YUYV when the luma comes first (0), UYVY when it comes second (1).
template <int kLuma>
struct Yuv422 {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    const U8* pair = from.at(0, 4 * (x >> 1), y);
    return {{Samples<8>::load(pair, kLuma + 2 * (x & 1)), Samples<8>::load(pair, 1 - kLuma),
             Samples<8>::load(pair, 3 - kLuma)}};
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    const int pixels_left = to.width - x;
    FL_UNROLL
    for (int row = 0; row < 2; ++row) {
      if (y + row >= to.height) break;
      float values[8];
      FL_UNROLL
      for (int pair = 0; pair < 2; ++pair) {
        const Pixel mean = mean_of_pair(block.rows[row], pair, pixels_left);
        const float first = block.rows[row][2 * pair].c[0];
        values[4 * pair + kLuma] = first;
        values[4 * pair + kLuma + 2] =
            2 * pair + 1 < pixels_left ? block.rows[row][2 * pair + 1].c[0] : first;
        values[4 * pair + 1 - kLuma] = mean.c[1];
        values[4 * pair + 3 - kLuma] = mean.c[2];
      }
      Samples<8>::store(to.at(0, 0, y + row), 2 * x, values, (pixels_left + 1) / 2 * 4);
    }
  }
};

/// A mosaic whose red site is at (kRedX, kRedY) in each 2 by 2 cell. Loads bilinearly.
template <int kRedX, int kRedY>
struct Bayer {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    float near[3][3];
    FL_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int row = apply_border<Border::Mirror>(y + i / 3 - 1, from.height);
      const int column = apply_border<Border::Mirror>(x + i % 3 - 1, from.width);
      near[i / 3][i % 3] = Samples<8>::load(from.at(0, column, row));
    }
    const float own = near[1][1];
    const float across = 0.5F * (near[1][0] + near[1][2]);
    const float down = 0.5F * (near[0][1] + near[2][1]);
    const float corners = 0.25F * (near[0][0] + near[0][2] + near[2][0] + near[2][2]);
    const bool red_row = (y & 1) == kRedY;
    const bool green_site = ((x & 1) == kRedX) != red_row;
    const float of_row = green_site ? across : own;
    const float of_other_rows = green_site ? down : corners;
    return {{red_row ? of_row : of_other_rows, green_site ? own : 0.5F * (across + down),
             red_row ? of_other_rows : of_row}};
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    Block sites;
    FL_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int channel = ((i & 1) != kRedX ? 1 : 0) + (i / 4 != kRedY ? 1 : 0);
      sites.rows[i / 4][i % 4].c[0] = block.rows[i / 4][i % 4].c[channel];
    }
    store_plane<8, 1>(to, 0, x, y, sites);
  }
};

}  // namespace framelane::kernel

#endif
