#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "modules/scan/sheet/sheet.h"

namespace framelane::scan {

/// Cells of a sheet, cut so that each of some areas is made of whole ones.
class Cells {
 public:
  explicit Cells(Size sheet);

  /// Only before grid() or covering().
  void include(Rect area);
  /// At least one included area must touch the sheet.
  const Grid& grid();
  bool empty() const { return !touches_sheet_; }
  /// The columns and rows of the cells that make up the sheet's part of an included area.
  Rect covering(Rect area) const;
  Rect bounds() const { return bounds_; }

 private:
  Rect bounds_;
  bool touches_sheet_ = false;
  /// For each coordinate: first whether it is a cut, then the cut's place in the grid.
  PerAxis<std::vector<int>> cuts_;
  Grid grid_;
};

/// Sums of one measure over the areas included in some Cells, which must outlive this.
class Tally {
 public:
  /// Asks for the measurement. Await Sheet::measured() before reading.
  Tally(const Sheet& sheet, Cells& cells, Measure measure);

  /// Pixels off the sheet count as white.
  int64_t sum(Rect area);
  /// Of a darkness measure: 255 less the mean tone, which is rounded down.
  int darkness(Rect area) { return mean_darkness(sum(area), area); }
  static int mean_darkness(int64_t sum, Rect area);
  /// Numbered as in Grid.
  std::span<const uint32_t> cell_sums() const { return sums_; }

 private:
  void accumulate();

  Cells& cells_;
  Measure measure_;
  std::span<const uint32_t> sums_;
  /// For each pair of cuts, the sum over the cells above and to the left.
  std::vector<int64_t> running_;
  size_t cuts_across_ = 0;
};

}  // namespace framelane::scan
