#pragma once

#include "modules/scan/kernel/raster.h"

namespace framelane::scan {

/// Sauvola and Pietikäinen's threshold. A pixel becomes 0 if it is at most m (1 + k (s / 128 - 1)),
/// and else 255. m and s are the mean and standard deviation of the pixels within `radius` each
/// way that lie on the page. Both rasters are grey and of one size, and do not overlap.
/// Levels up to `black` always become 0, since the formula alone hollows out solid areas.
void binarize_sauvola(const Raster& page, const Raster& target, int radius, double k, int black);

}  // namespace framelane::scan
