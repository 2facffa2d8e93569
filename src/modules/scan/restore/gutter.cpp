#include "modules/scan/restore/gutter.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace framelane::scan {
namespace {

constexpr double kCellMm = 1;
constexpr int kFewestCells = 20;
/// The gutter lies within this share of the width from the middle, and leans at most this much.
constexpr double kSearchedShare = 0.15;
constexpr double kSteepestLean = 0.27;

/// A fold is darker than the paper within reach on both sides, over most of the height.
constexpr int kShadowReachCells = 20;
constexpr double kShadowLevel = 0.88;
constexpr double kShadowedRows = 0.85;

constexpr int kNarrowestGapCells = 8;
constexpr double kPrintedRowsInAGap = 0.01;
constexpr double kLeastPrintOnAPage = 0.003;

/// A number for each cell of a grid.
struct Cells {
  int columns = 0;
  int rows = 0;
  std::vector<int> values;

  int at(int column, int row) const { return values[size_t{1} * row * columns + column]; }
  int first_searched() const { return static_cast<int>(columns * (0.5 - kSearchedShare)); }
  int last_searched() const { return static_cast<int>(columns * (0.5 + kSearchedShare)); }
  int largest_lean() const { return static_cast<int>(rows * kSteepestLean); }
};

/// Crosses the middle row at `column`, and moves `lean` columns from top to bottom.
struct Line {
  double column = 0;
  int lean = 0;
};

/// For each column, the sum of the cells on the line through it.
std::vector<int> sums_along(const Cells& cells, int lean) {
  std::vector<int> sums(cells.columns);
  for (int row = 0; row < cells.rows; ++row) {
    const auto shift = static_cast<int>(std::lround(lean * ((row + 0.5) / cells.rows - 0.5)));
    for (int column = greater(0, -shift); column < cells.columns - greater(0, shift); ++column) {
      sums[column] += cells.at(column + shift, row);
    }
  }
  return sums;
}

Cells tally_cells(PixelOps& ops, const Raster& area, int cell, Measure measure) {
  Grid grid;
  for (int x = 0; x <= area.width; x += cell) grid.xs.push_back(x);
  for (int y = 0; y <= area.height; y += cell) grid.ys.push_back(y);
  const std::span<const uint32_t> sums = ops.tally(area, grid, measure);
  return {grid.columns(), grid.rows(), {sums.begin(), sums.end()}};
}

/// How many levels each cell is darker than the paper on both sides; zero if hardly.
Cells valleys(const Cells& darkness, int cell_area) {
  Cells depths{darkness.columns, darkness.rows, std::vector<int>(darkness.values.size())};
  const auto level = [&](int dark) { return kWhiteLevel - dark / cell_area; };
  for (int row = 0; row < depths.rows; ++row) {
    const int* dark = &darkness.values[size_t{1} * row * depths.columns];
    for (int column = 1; column + 1 < depths.columns; ++column) {
      const int left =
          *std::min_element(dark + greater(0, column - kShadowReachCells), dark + column);
      const int right = *std::min_element(
          dark + column + 1, dark + lesser(depths.columns, column + 1 + kShadowReachCells));
      const int beside = level(greater(left, right));
      if (level(dark[column]) < kShadowLevel * beside) {
        depths.values[size_t{1} * row * depths.columns + column] = beside - level(dark[column]);
      }
    }
  }
  return depths;
}

Cells nonzero(Cells cells) {
  for (int& value : cells.values) value = value > 0 ? 1 : 0;
  return cells;
}

/// 0, 1, -1, 2, ..., so that the most upright of equally good lines comes first.
int lean_number(int step) { return step % 2 == 1 ? (step + 1) / 2 : -step / 2; }

std::optional<Line> find_shadow(const Cells& depths) {
  const Cells shadowed = nonzero(depths);
  std::optional<Line> best;
  int deepest = 0;
  for (int step = 0; step <= 2 * depths.largest_lean(); ++step) {
    const int lean = lean_number(step);
    const std::vector<int> rows = sums_along(shadowed, lean);
    const std::vector<int> depth = sums_along(depths, lean);
    for (int column = depths.first_searched(); column <= depths.last_searched(); ++column) {
      if (rows[column] < kShadowedRows * depths.rows || depth[column] <= deepest) continue;
      deepest = depth[column];
      int last = column;
      while (last < depths.last_searched() && depth[last + 1] == deepest) ++last;
      best = {(column + last + 1) / 2.0, lean};
    }
  }
  return best;
}

struct Gap {
  int width = 0;
  Line line;
};

Gap widest_gap(const Cells& printed, int lean) {
  const std::vector<int> rows = sums_along(printed, lean);
  const double least_print = kLeastPrintOnAPage * printed.rows * printed.columns / 2;
  Gap widest;
  for (int end = 0; end < printed.columns; ++end) {
    const int begin = end;
    while (end < printed.columns && rows[end] <= kPrintedRowsInAGap * printed.rows) ++end;
    const int width = end - begin;
    if (width <= widest.width) continue;
    // Short lines widen the gap on one side, so the sheet's middle counts too.
    const double column = std::clamp(printed.columns / 2.0, begin + width / 3.0, end - width / 3.0);
    if (column < printed.first_searched() || column > printed.last_searched()) continue;
    if (std::accumulate(rows.begin(), rows.begin() + begin, 0) >= least_print &&
        std::accumulate(rows.begin() + end, rows.end(), 0) >= least_print) {
      widest = {width, {column, lean}};
    }
  }
  return widest;
}

std::optional<Line> find_gap(const Cells& printed) {
  for (int step = 0; step <= 2 * printed.largest_lean(); ++step) {
    const Gap gap = widest_gap(printed, lean_number(step));
    if (gap.width >= kNarrowestGapCells) return gap.line;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Gutter> find_gutter(PixelOps& ops, const Raster& sheet, Rect paper_area,
                                  const Paper& paper, Resolution resolution) {
  const Raster area = sheet.part(paper_area);
  const int cell = resolution.pixels(kCellMm);
  if (area.width <= area.height || area.height < kFewestCells * cell) return std::nullopt;
  std::optional<Line> line = find_shadow(valleys(tally_cells(ops, area, cell, {}), cell * cell));
  if (!line) line = find_gap(nonzero(tally_cells(ops, area, cell, {.count_up_to = paper.ink})));
  if (!line) return std::nullopt;

  const auto column_at = [&](int y) {
    const double down = 1.0 * (y - paper_area.top) / area.height - 0.5;
    const auto x = static_cast<int>(std::lround((line->column + line->lean * down) * cell));
    return std::clamp(paper_area.left + x, 1, sheet.width - 1);
  };
  return Gutter{column_at(0), column_at(sheet.height - 1)};
}

}  // namespace framelane::scan
