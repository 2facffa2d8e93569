#pragma once

#include <array>
#include <memory>
#include <vector>

#include "framelane/memory.h"
#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// The black filter's flood fill, on bits alone. From a black pixel it casts rays left, up, right
/// and down, which jump gaps shorter than `intensity`; then it starts again beside each pixel of
/// each ray, depth first. What it erases depends on that order.
class RayFill {
 public:
  /// Clears the bits of `black` as it goes.
  RayFill(BitPlane black, int intensity);

  /// Starts at each pixel of `area`, which lies in the plane, row by row.
  void fill_from(Rect area);
  const BitPlane& black() const { return black_; }
  /// Every pixel that a ray has passed, black or not.
  const BitPlane& erased() const { return erased_; }

 private:
  /// Four rays, and how far their sides have been visited.
  struct Cross {
    Point center;
    std::array<int, 4> lengths{};
    int ray = 0;
    int distance = 1;
  };

  void fill_at(Point start);
  Cross cast_rays(Point center);
  int cast_along_row(Point center, int step);
  int cast_along_column(Point center, int step);
  /// Advances to the next black pixel beside a ray, if there is one.
  bool next_start(Cross& cross, Point& start) const;
  bool next_beside_row(Cross& cross, int step, Point& start) const;
  bool next_beside_column(Cross& cross, int step, Point& start) const;
  void erase(Rect area);

  BitPlane black_;
  std::shared_ptr<Buffer> erased_memory_;
  BitPlane erased_;
  int intensity_;
  std::vector<Cross> unfinished_;
};

}  // namespace framelane::scan
