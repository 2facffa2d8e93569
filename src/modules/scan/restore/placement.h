// Where a straightened page lies on its canvas, and the resampling that puts it there.
#pragma once

#include "modules/scan/restore/edges.h"
#include "modules/scan/restore/marks.h"

namespace framelane::scan {

/// The page is turned back and scaled about its centre, and `window` of that is kept.
struct Placement {
  double skew = 0;  ///< In radians, clockwise.
  double scale = 1;
  Rect window;
};

/// Keeps the page's size. The content moves if a corner of it would be cut off, and shrinks if
/// moving is not enough.
Placement place_on_page(double skew, const Marks& content, Resolution resolution);

/// Where the paper lies once a page of `size` is turned back. An unseen side is the page's own.
Rect paper_area(const Outline& outline, Size size, double skew);

/// Keeps what lies inside `outline`, and any content outside it.
Placement place_on_paper(double skew, const Marks& content, Resolution resolution,
                         const Outline& outline);

/// `target` has the window's size. What the page does not cover gets the colour `paper`.
void resample(PixelOps& ops, const Raster& page, const Placement& placement, Color paper,
              const Raster& target);

}  // namespace framelane::scan
