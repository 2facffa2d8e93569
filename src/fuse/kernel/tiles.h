// How a fused kernel walks over its output. Compiles under NVRTC and for the host.
//
// A generated Program supplies:
//   Job                   a JobHeader, then the arguments of each fragment
//   store(job, x, y, b)   stores a Block: in a layout, or through a Store
//   source(job)           the fragments up to the stencil, as something with at(x, y)
//   Stencil, stencil(job) when there is one, with kChannels
//   finish(job, pixel)    the point fragments after the stencil
//   kUnroll               1 where a pixel costs so much that unrolling only slows the compiler
#ifndef FRAMELANE_FUSE_KERNEL_TILES_H
#define FRAMELANE_FUSE_KERNEL_TILES_H

#include "fuse/kernel/layouts.h"

#ifdef __CUDACC__
#define FL_UNROLL_CHEAP _Pragma("unroll (Program::kUnroll)")
#else
#define FL_UNROLL_CHEAP
#endif

namespace framelane::kernel {

constexpr int kThreads = 128;
/// A tile is worked through in bands, of which each thread stores one Block.
constexpr int kBandRows = 8;
constexpr int kMostTileRows = 64;

/// Each thread takes a column, so a stencil's halo comes out of the tile's width.
FL_FN constexpr int tile_width(int radius) { return (kThreads - 2 * radius) / 4 * 4; }

struct JobHeader {
  Surface input;
  Surface output;
  int tiles_across;
  int tile_count;  ///< Zero in the jobs that fill a batch up.
  int tile_rows;   ///< A multiple of kBandRows.
};

struct Size {
  int width;
  int height;
};

template <class Layout>
struct Loaded {
  const Surface& surface;

  FL_FN int width() const { return surface.width; }
  FL_FN int height() const { return surface.height; }
  FL_FN Pixel at(int x, int y) const { return Layout::load(surface, x, y); }
};

template <class Input, class Point>
struct AfterPoint {
  Input input;
  const Point& point;

  FL_FN int width() const { return input.width(); }
  FL_FN int height() const { return input.height(); }
  FL_FN Pixel at(int x, int y) const { return point(input.at(x, y)); }
};

template <class Input, class Gather>
struct AfterGather {
  Input input;
  const Gather& gather;
  const Size& size;

  FL_FN int width() const { return size.width; }
  FL_FN int height() const { return size.height; }
  FL_FN Pixel at(int x, int y) const { return gather(input, x, y); }
};

FL_FN int smaller(int a, int b) { return a < b ? a : b; }

/// The part of the output that a block of threads makes.
struct Tile {
  int left;
  int top;
  int bottom;

  FL_FN Tile(const JobHeader& job, int number, int width)
      : left(number % job.tiles_across * width),
        top(number / job.tiles_across * job.tile_rows),
        bottom(smaller(top + job.tile_rows, job.output.height)) {}
};

/// One thread's share of a tile, when there is no stencil.
template <class Program>
FL_FN void run_plain(const typename Program::Job& job, int tile_number, int thread) {
  const Surface& output = job.header.output;
  const Tile tile(job.header, tile_number, kThreads);
  const auto source = Program::source(job);
  const int x = tile.left + thread % 32 * 4;
  if (x >= output.width) return;
  for (int y = tile.top + thread / 32 * 2; y < tile.bottom; y += kBandRows) {
    Block block{};
    FL_UNROLL_CHEAP
    for (int i = 0; i < 8; ++i) {
      // Past the edge, a cheap pixel costs less to repeat than to branch around.
      if (Program::kUnroll == 1 && (x + i % 4 >= output.width || y + i / 4 >= output.height)) {
        continue;
      }
      block.rows[i / 4][i % 4] =
          source.at(smaller(x + i % 4, output.width - 1), smaller(y + i / 4, output.height - 1));
    }
    Program::store(job, x, y, block);
  }
}

/// One thread's share of a tile, when there is a stencil. The thread walks down a column with the
/// stencil's window in registers, so everything before the stencil runs about once a pixel. The
/// threads then share each band for the horizontal pass. Every thread must finish a phase before
/// any starts the next: map_rows, then prime and fill, then drain, fill, drain and so on.
template <class Program>
class StencilWalker {
 public:
  using Stencil = typename Program::Stencil;
  static constexpr int kRadius = Stencil::kRadius;
  static constexpr int kWidth = tile_width(kRadius);

  struct alignas(16) Four {
    float values[4];
  };
  using Band = Four[Program::kChannels][kBandRows][kThreads / 4];
  /// The picture's row for each of the tile's, halo included, with the border rule applied.
  using RowMap = int[kMostTileRows + 2 * kRadius];

  FL_FN StencilWalker(const typename Program::Job& job, int tile_number, int thread)
      : job_(job),
        tile_(job.header, tile_number, kWidth),
        thread_(thread),
        column_(bordered(tile_.left - kRadius + thread, job.header.output.width)) {}

  FL_FN int rows() const { return tile_.bottom - tile_.top; }

  FL_FN void map_rows(RowMap& rows) const {
    if (thread_ < kMostTileRows + 2 * kRadius) {
      rows[thread_] = bordered(tile_.top - kRadius + thread_, job_.header.output.height);
    }
  }

  FL_FN void prime(const RowMap& rows) {
    FL_UNROLL_CHEAP
    for (int row = 0; row < 2 * kRadius; ++row) slide(rows[row]);
  }

  FL_FN void fill(const RowMap& rows, int first_row, Band& band) {
    // Read ahead of the first write to shared memory, which would hold back the rows' loads.
    int next_rows[kBandRows];
    FL_UNROLL
    for (int row = 0; row < kBandRows; ++row) next_rows[row] = rows[first_row + row + 2 * kRadius];
    FL_UNROLL_CHEAP
    for (int row = 0; row < kBandRows; ++row) {
      slide(next_rows[row]);
      const Pixel p = Program::stencil(job_).vertical(window_);
      FL_UNROLL
      for (int channel = 0; channel < Program::kChannels; ++channel) {
        band[channel][row][thread_ / 4].values[thread_ % 4] = p.c[channel];
      }
    }
  }

  FL_FN void drain(int first_row, const Band& band) const {
    const int group = thread_ % 32;
    const int band_row = thread_ / 32 * 2;
    const int x = tile_.left + 4 * group;
    const int y = tile_.top + first_row + band_row;
    if (4 * group >= kWidth || x >= job_.header.output.width || y >= tile_.bottom) return;
    Block block;
    FL_UNROLL
    for (int row = 0; row < 2; ++row) {
      Pixel span[4 * kSpanGroups] = {};
      read_span(band, band_row + row, group, span);
      FL_UNROLL
      for (int i = 0; i < 4; ++i) {
        block.rows[row][i] = Program::finish(job_, Program::stencil(job_).horizontal(span + i));
      }
    }
    Program::store(job_, x, y, block);
  }

 private:
  static constexpr int kSpanGroups = (4 + 2 * kRadius + 3) / 4;

  /// Positions beyond the halo feed no stored pixel, so any valid one will do for them.
  static FL_FN int bordered(int position, int size) {
    return apply_border<Stencil::kBorder>(smaller(position, size - 1 + kRadius), size);
  }

  static FL_FN void read_span(const Band& band, int row, int group, Pixel* span) {
    FL_UNROLL
    for (int channel = 0; channel < Program::kChannels; ++channel) {
      FL_UNROLL
      for (int part = 0; part < kSpanGroups; ++part) {
        const Four four = band[channel][row][group + part];
        FL_UNROLL
        for (int i = 0; i < 4; ++i) span[4 * part + i].c[channel] = four.values[i];
      }
    }
  }

  FL_FN void slide(int row) {
    FL_UNROLL
    for (int i = 0; i < 2 * kRadius; ++i) window_[i] = window_[i + 1];
    window_[2 * kRadius] = Program::source(job_).at(column_, row);
  }

  const typename Program::Job& job_;
  const Tile tile_;
  const int thread_;
  const int column_;
  Pixel window_[2 * kRadius + 1] = {};
};

#ifdef __CUDACC__
/// A row of the grid takes a job. Any number of blocks can share its tiles.
template <class Program>
FL_FN void run_kernel(const typename Program::Job* __restrict__ jobs) {
  const typename Program::Job& job = jobs[blockIdx.y];
  for (int tile = blockIdx.x; tile < job.header.tile_count; tile += gridDim.x) {
    if constexpr (Program::kHasStencil) {
      using Walker = StencilWalker<Program>;
      __shared__ typename Walker::Band band;
      __shared__ typename Walker::RowMap rows;
      Walker walker(job, tile, threadIdx.x);
      walker.map_rows(rows);
      __syncthreads();
      walker.prime(rows);
      for (int row = 0; row < walker.rows(); row += kBandRows) {
        walker.fill(rows, row, band);
        __syncthreads();
        walker.drain(row, band);
        __syncthreads();
      }
    } else {
      run_plain<Program>(job, tile, threadIdx.x);
    }
  }
}
#endif

}  // namespace framelane::kernel

#endif
