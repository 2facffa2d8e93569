#pragma once

#include <optional>

#include "modules/scan/restore/marks.h"

namespace framelane::scan {

/// The angle by which the lines of text are turned clockwise, in radians, whether they run across
/// or down the page. Unset if there are no clear lines, or if facing pages disagree.
std::optional<double> find_skew(const Marks& marks, Resolution resolution);

}  // namespace framelane::scan
