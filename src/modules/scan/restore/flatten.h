#pragma once

#include "modules/scan/restore/paper.h"
#include "modules/scan/restore/resolution.h"

namespace framelane::scan {

/// What paper is brought to: a little over white, so that its grain disappears.
inline constexpr int kFlatPaperLevel = 260;

/// Divides the page by the colour that its paper has at each place, so that tint and shadows turn
/// white. Under a picture, the paper is taken to be like that around it.
void flatten_background(const Raster& page, const Paper& paper, Resolution resolution);

}  // namespace framelane::scan
