#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "modules/scan/restore/edge_profile.h"

namespace framelane::scan {

/// Points on the paper's left, top, right and bottom edge; none where that was not seen.
using Outline = std::array<std::vector<Point>, 4>;

/// What the scanner saw around the paper.
class Edges {
 public:
  Edges(const Raster& page, const EdgeLevels& levels, Resolution resolution);

  /// Adds the points where the paper was seen to begin.
  void extend(Outline& outline) const;
  /// The pixels that are edge, each once, as parts of rows.
  std::vector<Rect> runs(Size page) const;

 private:
  const std::vector<int>& depths(PageSide side) const {
    return sides_[static_cast<size_t>(side)].depths;
  }

  std::array<EdgeProfile, 4> sides_;
};

}  // namespace framelane::scan
