#include "modules/scan/sheet/tally.h"

#include <algorithm>

namespace framelane::scan {
namespace {

/// Lists the marked coordinates, with more between where a cell would be too long, and replaces
/// each mark by its place in the list.
std::vector<int> number_cuts(std::vector<int>& marks) {
  std::vector<int> cuts;
  for (int at = 0; at < std::ssize(marks); ++at) {
    if (marks[at] == 0) continue;
    while (!cuts.empty() && at - cuts.back() > Grid::kLongestCell) {
      cuts.push_back(cuts.back() + Grid::kLongestCell);
    }
    marks[at] = static_cast<int>(cuts.size());
    cuts.push_back(at);
  }
  return cuts;
}

}  // namespace

Cells::Cells(Size sheet)
    : bounds_(rect_at({}, sheet)),
      cuts_{std::vector<int>(sheet.width + 1), std::vector<int>(sheet.height + 1)} {}

void Cells::include(Rect area) {
  area = overlap(area, bounds_);
  if (area.empty()) return;
  touches_sheet_ = true;
  cuts_[kAcross][area.left] = cuts_[kAcross][area.right + 1] = 1;
  cuts_[kDown][area.top] = cuts_[kDown][area.bottom + 1] = 1;
}

const Grid& Cells::grid() {
  if (grid_.xs.empty()) grid_ = {number_cuts(cuts_[kAcross]), number_cuts(cuts_[kDown])};
  return grid_;
}

Rect Cells::covering(Rect area) const {
  area = overlap(area, bounds_);
  if (area.empty()) return {};
  return {cuts_[kAcross][area.left], cuts_[kDown][area.top], cuts_[kAcross][area.right + 1] - 1,
          cuts_[kDown][area.bottom + 1] - 1};
}

Tally::Tally(const Sheet& sheet, Cells& cells, Measure measure) : cells_(cells), measure_(measure) {
  if (!cells.empty()) sums_ = sheet.ops.tally(sheet.pixels, cells.grid(), measure);
}

void Tally::accumulate() {
  const Grid& grid = cells_.grid();
  cuts_across_ = grid.xs.size();
  running_.resize(cuts_across_ * grid.ys.size());
  const uint32_t* cell = sums_.data();
  for (size_t row = 1; row < grid.ys.size(); ++row) {
    int64_t* totals = &running_[row * cuts_across_];
    const int64_t* above = totals - cuts_across_;
    int64_t in_row = 0;
    for (size_t cut = 1; cut < cuts_across_; ++cut) {
      in_row += *cell++;
      totals[cut] = above[cut] + in_row;
    }
  }
}

int64_t Tally::sum(Rect area) {
  const bool counts_white = measure_.counts() && measure_.count_up_to >= kWhiteLevel;
  if (counts_white) return area_of(area);
  const Rect cells = cells_.covering(area);
  if (cells.empty()) return 0;
  if (running_.empty()) accumulate();
  const int64_t* above = &running_[cells.top * cuts_across_];
  const int64_t* below = &running_[(cells.bottom + 1) * cuts_across_];
  return below[cells.right + 1] - below[cells.left] - above[cells.right + 1] + above[cells.left];
}

int Tally::mean_darkness(int64_t sum, Rect area) {
  const int64_t pixels = std::max<int64_t>(area_of(area), 1);
  return static_cast<int>((sum + pixels - 1) / pixels);
}

}  // namespace framelane::scan
