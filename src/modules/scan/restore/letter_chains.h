#pragma once

#include <span>

#include "modules/scan/kernel/raster.h"

namespace framelane::scan {

/// How many `letters` stand in a row of several, close together on one baseline at `angle`. The
/// streaks of a photograph may share a direction, but they do not do that.
int count_chained_letters(std::span<const Rect> letters, double angle, double letter_height);

}  // namespace framelane::scan
