#include <algorithm>

#include "modules/scan/cpu/operations.h"
#include "modules/scan/cpu/rows.h"

namespace framelane::scan::cpu {
namespace {

/// A narrower cell is summed faster without vectors.
constexpr int kWideCell = 32;

void add_to_cells(const uint16_t* column_sums, const std::vector<int>& cuts, uint32_t* cells) {
  for (size_t cell = 0; cell + 1 < cuts.size(); ++cell) {
    const int width = cuts[cell + 1] - cuts[cell];
    uint32_t total = 0;
    if (width >= kWideCell) {
      total = total_of(column_sums, width);
    } else {
      for (int x = 0; x < width; ++x) total += column_sums[x];
    }
    cells[cell] += total;
    column_sums += width;
  }
}

}  // namespace

Raster Tones::of(Rect area) {
  const Raster part = source_.part(area);
  if (part.channels == 1) return part;
  converted_.resize(size_t{1} * part.width * part.height);
  const Raster tones{converted_.data(), part.width, part.width, part.height};
  for (int y = 0; y < part.height; ++y) {
    tones_of_rgb(part.at(0, y), part.width, tone_, tones.at(0, y));
  }
  return tones;
}

OwnedBits mark_pixels(Raster source, Tone tone, int limit) {
  OwnedBits marks{.plane = {.width = source.width, .height = source.height}};
  if (source.bounds().empty()) return marks;
  marks.memory = host_pool().allocate(marks.plane.word_count() * sizeof(uint64_t));
  marks.plane.words = reinterpret_cast<uint64_t*>(marks.memory->data());
  Tones tones(source, tone);
  for (int y = 0; y < source.height; ++y) {
    mark_levels(tones.row(y), source.width, limit, marks.plane.row(y));
  }
  return marks;
}

std::vector<uint32_t> tally(Raster source, const Grid& grid, Measure measure) {
  std::vector<uint32_t> cells(grid.cell_count());
  std::vector<uint16_t> column_sums(grid.xs.back() - grid.xs.front());
  Tones tones(source, measure.tone);
  for (int row = 0; row < grid.rows(); ++row) {
    for (int top = grid.ys[row]; top < grid.ys[row + 1]; top += kRowsPerSum) {
      const int bottom = std::min(top + kRowsPerSum, grid.ys[row + 1]) - 1;
      const Raster band = tones.of({grid.xs.front(), top, grid.xs.back() - 1, bottom});
      if (measure.counts()) {
        count_levels(band, measure.count_up_to, column_sums.data());
      } else {
        sum_darkness(band, column_sums.data());
      }
      add_to_cells(column_sums.data(), grid.xs, &cells[size_t{1} * row * grid.columns()]);
    }
  }
  return cells;
}

}  // namespace framelane::scan::cpu
