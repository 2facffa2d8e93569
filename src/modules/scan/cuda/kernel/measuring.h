// Kernels that reduce a raster to sums or to bits.
#ifndef FRAMELANE_SCAN_MEASURING_H
#define FRAMELANE_SCAN_MEASURING_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/patch.h"
#endif

namespace framelane::scan::device {

/// Rows that lie within one row of cells. Tall cells are cut into many, to spread their work.
struct Band {
  static constexpr int kMostRows = 32;

  int top;
  int rows;
  int cell_row;
};

/// Adds to `sums`. A warp takes 128 columns of a band, and gathers its cells' shares in shared
/// memory, so that a wide cell costs it one atomic addition.
struct Tally {
  static constexpr const char* kName = "Tally";
  static constexpr int kColumns = kWarpThreads * kPatchSide;

  Raster source;  ///< The area that the grid covers.
  const int* cell_of_column;
  const Band* bands;
  Word* sums;
  long long cells_across;
  int band_count;
  Tone tone;
  bool counts;
  int count_up_to;

  FL_FN Size blocks() const { return {pieces(source.width, kColumns), pieces(band_count, kWarps)}; }

  FL_FN void operator()(Block& block) const {
    FL_SHARED Word shares[kWarps][kColumns];
    const int left = block.position().x * kColumns;
    const int first_band = block.position().y * kWarps;
    block.each([&](int thread) {
      FL_UNROLL
      for (int i = 0; i < kPatchSide; ++i) {
        shares[thread / kWarpThreads][i * kWarpThreads + thread % kWarpThreads] = 0;
      }
    });
    block.each([&](int thread) {
      const int warp = thread / kWarpThreads;
      const int x = left + thread % kWarpThreads * kPatchSide;
      if (first_band + warp >= band_count || x >= source.width) return;
      const Band band = bands[first_band + warp];
      source.channels == 1 ? add_columns<1>(band, x, cell_of_column[left], shares[warp])
                           : add_columns<3>(band, x, cell_of_column[left], shares[warp]);
    });
    block.each([&](int thread) {
      const int warp = thread / kWarpThreads;
      if (first_band + warp >= band_count) return;
      Word* row = sums + bands[first_band + warp].cell_row * cells_across + cell_of_column[left];
      for (int cell = thread % kWarpThreads; cell < kColumns; cell += kWarpThreads) {
        if (shares[warp][cell] != 0) atomic_add(row + cell, shares[warp][cell]);
      }
    });
  }

  template <int kChannels>
  FL_FN void add_columns(Band band, int left, int first_cell, Word* shares) const {
    Word columns[kPatchSide] = {};
    for (int row = 0; row < band.rows; row += kPatchSide) {
      const auto patch = load_patch<kChannels>(source, {left, band.top + row});
      for_each_pixel([&](int x, int y) {
        const int level = patch.tone(x, y, tone);
        const int amount = counts ? int(level <= count_up_to) : kWhiteLevel - level;
        if (row + y < band.rows) columns[x] += amount;
      });
    }
    FL_UNROLL
    for (int x = 0; x < kPatchSide; ++x) {
      if (columns[x] == 0 || left + x >= source.width) continue;
      atomic_add(shares + (cell_of_column[left + x] - first_cell), columns[x]);
    }
  }
};

/// Writes a plane, laid out as a BitPlane, of the pixels whose tone is at most `limit`. A thread
/// takes two patches, which make a byte in each of four rows.
struct MarkPixels {
  static constexpr const char* kName = "MarkPixels";

  Raster source;
  Byte* marks;
  long long stride;
  Tone tone;
  int limit;

  FL_FN Size blocks() const {
    return {pieces(int(stride), kWarpThreads), pieces(source.height, kWarps * kPatchSide)};
  }

  FL_FN void operator()(Block& block) const {
    block.each([&](int thread) {
      const int byte = block.position().x * kWarpThreads + thread % kWarpThreads;
      const int top = (block.position().y * kWarps + thread / kWarpThreads) * kPatchSide;
      if (byte >= stride || top >= source.height) return;
      source.channels == 1 ? mark<1>(byte, top) : mark<3>(byte, top);
    });
  }

  template <int kChannels>
  FL_FN void mark(int byte, int top) const {
    Word bits[kPatchSide] = {};
    FL_UNROLL
    for (int first = 0; first < 8; first += kPatchSide) {
      const auto patch = load_patch<kChannels>(source, {byte * 8 + first, top});
      for_each_pixel(
          [&](int x, int y) { bits[y] |= Word(patch.tone(x, y, tone) <= limit) << (first + x); });
    }
    const Word inside = (1U << kernel::clamp(source.width - byte * 8, 0, 8)) - 1;
    FL_UNROLL
    for (int y = 0; y < kPatchSide; ++y) {
      if (top + y < source.height) marks[(top + y) * stride + byte] = Byte(bits[y] & inside);
    }
  }
};

}  // namespace framelane::scan::device

#endif
