#include "modules/scan/restore/marks.h"

#include <algorithm>
#include <bit>

#include "modules/scan/restore/median.h"
#include "modules/scan/sheet/bits.h"

namespace framelane::scan {
namespace {

constexpr double kSmallestLetterMm = 0.7;
constexpr double kTallestLetterMm = 15;
constexpr int kLongestWordInHeights = 10;

/// Each run starts as its own parent.
void append_runs(const BitPlane& plane, int y, std::vector<MarkRun>& runs) {
  const uint64_t* row = plane.row(y);
  bool inside = false;
  for (int word = 0; word < plane.words_per_row(); ++word) {
    uint64_t changes = row[word] ^ (row[word] << 1 | (inside ? 1 : 0));
    for (; changes != 0; changes &= changes - 1) {
      const int x = word * 64 + std::countr_zero(changes);
      if (inside) {
        runs.back().right = x - 1;
      } else {
        runs.push_back({y, x, plane.width - 1, static_cast<uint32_t>(runs.size())});
      }
      inside = !inside;
    }
  }
}

/// Until the marks are numbered, `mark` is a run's parent, which never comes after it.
uint32_t root_of(std::vector<MarkRun>& runs, uint32_t run) {
  while (runs[run].mark != run) run = runs[run].mark = runs[runs[run].mark].mark;
  return run;
}

/// Joins the last row's runs, from `below` on, to those of the row before, from `above` on.
void join_rows(std::vector<MarkRun>& runs, uint32_t above, uint32_t below) {
  const uint32_t above_end = below;
  while (above < above_end && below < runs.size()) {
    if (runs[above].left <= runs[below].right + 1 && runs[below].left <= runs[above].right + 1) {
      const uint32_t upper = root_of(runs, above);
      const uint32_t lower = root_of(runs, below);
      runs[std::max(upper, lower)].mark = std::min(upper, lower);
    }
    ++(runs[above].right < runs[below].right ? above : below);
  }
}

std::vector<Mark> number_marks(std::vector<MarkRun>& runs) {
  std::vector<Mark> marks;
  for (size_t index = 0; index < runs.size(); ++index) {
    MarkRun& run = runs[index];
    if (run.mark == index) {
      run.mark = static_cast<uint32_t>(marks.size());
      marks.push_back({.box = {run.left, run.y, run.right, run.y}});
    } else {
      run.mark = runs[run.mark].mark;
    }
    Mark& mark = marks[run.mark];
    mark.box = {lesser(mark.box.left, run.left), mark.box.top, greater(mark.box.right, run.right),
                run.y};
    mark.area += run.right - run.left + 1;
  }
  return marks;
}

}  // namespace

Marks find_marks(const BitPlane& plane) {
  Marks found{.plane = plane};
  uint32_t above = 0;
  for (int y = 0; y < plane.height; ++y) {
    const auto below = static_cast<uint32_t>(found.runs.size());
    append_runs(plane, y, found.runs);
    join_rows(found.runs, above, below);
    above = below;
  }
  found.marks = number_marks(found.runs);
  return found;
}

int64_t count_set(const BitPlane& plane, Rect area) {
  return count_bits(plane, overlap(area, {0, 0, plane.width - 1, plane.height - 1}));
}

bool is_letter(const Mark& mark, Resolution resolution) {
  const int thickness = lesser(mark.box.width(), mark.box.height());
  return mark.longer_side() >= std::max(4.0, resolution.exact_pixels(kSmallestLetterMm)) &&
         thickness <= resolution.exact_pixels(kTallestLetterMm) &&
         mark.longer_side() <= kLongestWordInHeights * thickness;
}

LetterSizes measure_letters(const Marks& marks, Resolution resolution) {
  std::vector<int> heights;
  for (const Mark& mark : marks.marks) {
    if (is_letter(mark, resolution)) heights.push_back(mark.box.height());
  }
  if (heights.empty()) return {};
  return {heights.size(), median_of(heights)};
}

}  // namespace framelane::scan
