// Positions on a page. "Upright" ones are in the page's units after its /Rotate, with y going up.
#pragma once

#include <optional>
#include <qpdf/QPDFMatrix.hh>

#include "modules/document/pdf/pdf_file.h"

namespace framelane::document {

inline constexpr double kPointsPerInch = 72;

using Box = Object::Rectangle;
using Matrix = QPDFMatrix;

inline double width_of(const Box& box) { return box.urx - box.llx; }
inline double height_of(const Box& box) { return box.ury - box.lly; }
Box intersection(const Box& a, const Box& b);
/// Whether `inner` sticks out of `outer` by no more than a hundredth of its size on any side.
bool nearly_contains(const Box& outer, const Box& inner);
/// Nothing unless `array` is four numbers.
std::optional<Box> box_from(Object array);

/// Whether upright rectangles stay upright, perhaps with their sides swapped.
bool keeps_axes(const Matrix& matrix);
/// The EXIF orientation of an image placed by `matrix`, which keeps the axes.
int orientation_of(const Matrix& matrix);
inline Box placed_box(const Matrix& matrix) { return matrix.transformRectangle({0, 0, 1, 1}); }

/// What a page and its ancestors say of its shape.
struct PageGeometry {
  explicit PageGeometry(const Object& page);

  Matrix to_upright;
  Matrix from_upright;
  Box visible;  ///< Upright.
  double units_per_inch = kPointsPerInch;
};

}  // namespace framelane::document
