#pragma once

#include <cstdint>
#include <vector>

#include "modules/scan/restore/resolution.h"
#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// Set pixels that touch, at a side or a corner.
struct Mark {
  Rect box;
  int64_t area = 0;
  bool erased = false;

  int longer_side() const { return greater(box.width(), box.height()); }
};

/// The pixels from `left` to `right` of a row, which belong to one mark.
struct MarkRun {
  int y = 0;
  int left = 0;
  int right = 0;
  uint32_t mark = 0;
};

struct Marks {
  BitPlane plane;
  std::vector<Mark> marks;
  std::vector<MarkRun> runs;  ///< In reading order.
};

Marks find_marks(const BitPlane& plane);

/// The set pixels within `area`, which may reach off the plane.
int64_t count_set(const BitPlane& plane, Rect area);

/// Whether `mark` has the size and shape of a letter, or of a word whose letters touch.
bool is_letter(const Mark& mark, Resolution resolution);

struct LetterSizes {
  size_t count = 0;
  int median_height = 0;
};

LetterSizes measure_letters(const Marks& marks, Resolution resolution);

inline Rect grown(Rect area, int margin) {
  return {area.left - margin, area.top - margin, area.right + margin, area.bottom + margin};
}

}  // namespace framelane::scan
