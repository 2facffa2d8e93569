// How deep the black reaches from one side of a scan, and which of it lies beyond the paper.
#pragma once

#include <vector>

#include "modules/scan/restore/paper.h"
#include "modules/scan/restore/resolution.h"

namespace framelane::scan {

enum class PageSide { Left, Top, Right, Bottom };

/// A page as seen from one side: lines run inwards from it, and depth counts along a line.
class SideView {
 public:
  SideView(const Raster& page, PageSide side) : page_(page), side_(side) {}

  int lines() const { return is_upright() ? page_.height : page_.width; }
  int depths() const { return is_upright() ? page_.width : page_.height; }

  Point point(int line, int depth) const {
    const bool from_start = side_ == PageSide::Left || side_ == PageSide::Top;
    const int inwards = from_start ? depth : depths() - 1 - depth;
    return is_upright() ? Point{inwards, line} : Point{line, inwards};
  }
  /// Depths beyond the page give its last pixel.
  int level(int line, int depth) const {
    const Point at = point(line, lesser(depth, depths() - 1));
    return level_at(page_, at.x, at.y);
  }

 private:
  bool is_upright() const { return side_ == PageSide::Left || side_ == PageSide::Right; }

  Raster page_;
  PageSide side_;
};

struct EdgeLevels {
  int black = 0;  ///< The lightest that an edge can be.
  Paper paper;
  bool may_have_detail = false;  ///< As a desk has, and unlike a scanner's lid.
};

struct EdgeProfile {
  /// For each line, the pixels that are edge, blurred rim included.
  std::vector<int> depths;
  /// Where the paper was seen to begin.
  std::vector<Point> outline;
};

/// An edge is solid, even, long for its depth, and has paper behind it. A picture, a banner or a
/// letter that touches the side or the edge is no part of it.
EdgeProfile find_edge(const SideView& view, const EdgeLevels& levels, Resolution resolution);

}  // namespace framelane::scan
