#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "modules/scan/sheet/tally.h"

namespace framelane::scan {

/// Areas to whiten, gathered so that the device does them all at once.
class CellChoice {
 public:
  /// `cells` must outlive this, and gain no more areas.
  explicit CellChoice(Cells& cells)
      : cells_(cells), grid_(cells.grid()), chosen_(cells.empty() ? 0 : grid_.cell_count()) {}

  /// `area` is included in the cells.
  void add(Rect area) {
    const Rect cells = cells_.covering(area);
    for (int row = cells.top; row <= cells.bottom && !cells.empty(); ++row) {
      std::fill_n(&chosen_[index(cells.left, row)], cells.width(), 1);
      any_ = true;
    }
  }

  /// The sum of `values`, one for each cell, over the cells of `area` that are not chosen.
  int64_t sum_of_rest(std::span<const uint32_t> values, Rect area) const {
    const Rect cells = cells_.covering(area);
    int64_t sum = 0;
    for (int row = cells.top; row <= cells.bottom; ++row) {
      for (size_t at = index(cells.left, row); at <= index(cells.right, row); ++at) {
        if (chosen_[at] == 0) sum += values[at];
      }
    }
    return sum;
  }

  void whiten(const Sheet& sheet) const {
    if (any_) sheet.ops.whiten_cells(sheet.pixels, grid_, chosen_);
  }

 private:
  size_t index(int column, int row) const { return size_t{1} * grid_.columns() * row + column; }

  const Cells& cells_;
  const Grid& grid_;
  std::vector<uint8_t> chosen_;
  bool any_ = false;
};

}  // namespace framelane::scan
