#pragma once

#include <optional>

#include "modules/scan/restore/paper.h"
#include "modules/scan/restore/resolution.h"
#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// The line between facing pages: the right page's first column, in the first and the last row.
struct Gutter {
  int top = 0;
  int bottom = 0;
};

/// Looks near the middle of `paper_area`, if that is wider than high, for the shadow of a fold, or
/// else for a blank strip with print on both sides. Either may lean.
std::optional<Gutter> find_gutter(PixelOps& ops, const Raster& sheet, Rect paper_area,
                                  const Paper& paper, Resolution resolution);

}  // namespace framelane::scan
