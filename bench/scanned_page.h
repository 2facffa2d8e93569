#pragma once

#include <string>

#include "picture.h"

namespace framelane::bench {

/// A grey A4 page at 300 dpi, as a copier leaves it: lines of print at a slant of 2 degrees, black
/// edges, specks and grain.
Picture paint_scanned_page();

/// A binary PBM file, black where green is below half.
std::string encode_pbm(const Picture& picture);

}  // namespace framelane::bench
