// How a fused kernel loads and stores each pixel format. Compiles under NVRTC and for the host.
//
// A layout loads one pixel, and stores a block of 4 by 2 whose corner is a multiple of that size.
// Rows that are stored to are aligned to 16 bytes; rows that are loaded, to load_alignment()
// of program.h.
#ifndef FRAMELANE_FUSE_KERNEL_LAYOUTS_H
#define FRAMELANE_FUSE_KERNEL_LAYOUTS_H

#include "fuse/kernel/samples.h"

namespace framelane::kernel {

struct Block {
  Pixel rows[2][4];
};

/// Stores channels `kFirst` onward of both rows of `block` in one plane.
template <class Sample, int kChannels, int kFirst = 0, bool kSwapRedAndBlue = false>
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
    Sample::store(to.at(plane, 0, y + row), x * kChannels, values, (to.width - x) * kChannels);
  }
}

/// The mean of pixels 2 * pair and the next, or the first alone at the picture's edge.
FL_FN Pixel mean_of_pair(const Pixel (&row)[4], int pair, int pixels_left) {
  const Pixel first = row[2 * pair];
  return 2 * pair + 1 < pixels_left ? (first + row[2 * pair + 1]) * 0.5F : first;
}

/// U and V from planes of their own, at a position in those planes.
template <class Sample>
FL_FN Pixel load_chroma(const Surface& from, int x, int y) {
  return {{0, Sample::load(from.at(1, x * Sample::kBytes, y)),
           Sample::load(from.at(2, x * Sample::kBytes, y))}};
}

/// Stores the U and V of the first `count` of `pixels` in the same way.
template <class Sample>
FL_FN void store_chroma(const Surface& to, int x, int y, const Pixel (&pixels)[2], int count) {
  FL_UNROLL
  for (int plane = 1; plane < 3; ++plane) {
    const float values[] = {pixels[0].c[plane], pixels[1].c[plane]};
    Sample::store(to.at(plane, 0, y), x, values, count);
  }
}

/// Grey, RGB and their kin, and a luma or interleaved chroma layer.
template <class Sample, int kChannelCount, bool kSwapRedAndBlue>
struct Packed {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    const U8* pixel = from.at(0, x * kChannelCount * Sample::kBytes, y);
    Pixel p{};
    FL_UNROLL
    for (int channel = 0; channel < kChannelCount; ++channel) {
      p.c[kSwapRedAndBlue && channel < 3 ? 2 - channel : channel] = Sample::load(pixel, channel);
    }
    return p;
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<Sample, kChannelCount, 0, kSwapRedAndBlue>(to, 0, x, y, block);
  }
};

/// YUV 4:4:4, and a planar chroma layer.
template <class Sample, int kChannelCount>
struct Planar {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    Pixel p{};
    FL_UNROLL
    for (int plane = 0; plane < kChannelCount; ++plane) {
      p.c[plane] = Sample::load(from.at(plane, x * Sample::kBytes, y));
    }
    return p;
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<Sample, 1, 0>(to, 0, x, y, block);
    store_plane<Sample, 1, 1>(to, 1, x, y, block);
    if (kChannelCount == 3) store_plane<Sample, 1, 2>(to, 2, x, y, block);
  }
};

template <class Sample, bool kInterleaved>
struct Yuv420 {
  /// Loads in pairs, which neighbouring pixels share once the compiler has merged them.
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    const float luma = Sample::unpack(Sample::load_pair(from, 0, x, y), x & 1);
    if (!kInterleaved) {
      const Pixel chroma = load_chroma<Sample>(from, x >> 1, y >> 1);
      return {{luma, chroma.c[1], chroma.c[2]}};
    }
    const unsigned chroma = Sample::load_pair(from, 1, x, y >> 1);
    return {{luma, Sample::unpack(chroma, 0), Sample::unpack(chroma, 1)}};
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<Sample, 1>(to, 0, x, y, block);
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
    store_chroma<Sample>(to, x / 2, y / 2, means, pairs_left);
  }
};

template <class Sample>
struct Yuv422Planar {
  static FL_FN Pixel load(const Surface& from, int x, int y) {
    const Pixel chroma = load_chroma<Sample>(from, x >> 1, y);
    return {{Sample::load(from.at(0, x * Sample::kBytes, y)), chroma.c[1], chroma.c[2]}};
  }

  static FL_FN void store(const Surface& to, int x, int y, const Block& block) {
    store_plane<Sample, 1>(to, 0, x, y, block);
    FL_UNROLL
    for (int row = 0; row < 2; ++row) {
      if (y + row >= to.height) break;
      const Pixel means[] = {mean_of_pair(block.rows[row], 0, to.width - x),
                             mean_of_pair(block.rows[row], 1, to.width - x)};
      store_chroma<Sample>(to, x / 2, y + row, means, (to.width - x + 1) / 2);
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
    store_plane<Samples<8>, 1>(to, 0, x, y, sites);
  }
};

}  // namespace framelane::kernel

#endif
