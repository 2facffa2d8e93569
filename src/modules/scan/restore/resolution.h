#pragma once

#include <algorithm>
#include <cmath>

#include "modules/scan/kernel/raster.h"

namespace framelane::scan {

/// Turns lengths on the paper into pixels.
struct Resolution {
  double dpi = 300;

  double exact_pixels(double millimetres) const { return millimetres * dpi / 25.4; }
  /// At least one.
  int pixels(double millimetres) const {
    return std::max(1, static_cast<int>(std::lround(exact_pixels(millimetres))));
  }
  /// The area of a square with this side.
  double square(double millimetres) const { return std::pow(exact_pixels(millimetres), 2); }
};

/// `stated_dpi` if it makes a believable page of `size`; else an estimate, which errs on the low
/// side because that removes less.
Resolution believable_resolution(double stated_dpi, Size size);

}  // namespace framelane::scan
