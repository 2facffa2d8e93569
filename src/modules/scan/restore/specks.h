#pragma once

#include "modules/scan/restore/marks.h"
#include "modules/scan/restore/paper.h"

namespace framelane::scan {

/// Paints over the marks that are smaller than any full stop and stand alone, in the colour around
/// each, and notes them as erased. `faint` holds the page's marks at Paper::faint. Returns how
/// many.
int remove_specks(PixelOps& ops, const Raster& page, const Paper& paper, Resolution resolution,
                  Marks& faint);

}  // namespace framelane::scan
