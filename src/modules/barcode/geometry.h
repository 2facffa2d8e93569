// Work on 8-bit grey pictures that steers the search for codes.
#pragma once

#include <array>
#include <vector>

#include "framelane/image_view.h"

namespace framelane::barcode {

/// In pixels, from the corner of the first one.
using Point = std::array<float, 2>;
/// Convex, from a code's own top left to its top right and on.
using Corners = std::array<Point, 4>;
/// x1, y1, x2, y2.
using Box = std::array<float, 4>;

/// Whole pixels, within a picture.
struct Window {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

Box box_around(const Corners& corners);

/// Windows centred on the squarish patches that have contrast throughout, as a matrix code has.
/// Patches are made of cells of `cell` pixels, and are 3 to 40 of them across.
std::vector<Window> busy_patches(const ImageView& gray, int cell);

/// The whole of the bars that the scan line from `start` to `end` crosses, also if they slant.
Corners follow_bars(const ImageView& gray, Point start, Point end);

/// Paints a code over with its lightest level, or else its darkest.
void erase(const ImageView& gray, const Corners& corners, bool with_light);

}  // namespace framelane::barcode
