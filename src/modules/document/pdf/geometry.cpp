#include "modules/document/pdf/geometry.h"

#include <algorithm>
#include <cmath>
#include <qpdf/QPDFPageObjectHelper.hh>

namespace framelane::document {

Box intersection(const Box& a, const Box& b) {
  return {std::max(a.llx, b.llx), std::max(a.lly, b.lly), std::min(a.urx, b.urx),
          std::min(a.ury, b.ury)};
}

bool nearly_contains(const Box& outer, const Box& inner) {
  const double across = width_of(inner) / 100;
  const double down = height_of(inner) / 100;
  return inner.llx + across >= outer.llx && inner.urx - across <= outer.urx &&
         inner.lly + down >= outer.lly && inner.ury - down <= outer.ury;
}

std::optional<Box> box_from(Object array) {
  if (!array.isRectangle()) return std::nullopt;
  return Matrix().transformRectangle(array.getArrayAsRectangle());  // Sorts the corners.
}

bool keeps_axes(const Matrix& matrix) {
  constexpr double kSlant = 1e-4;  // Less than a pixel across a page.
  const auto vanishes = [](double part, double beside) {
    return std::abs(part) < kSlant * std::abs(beside);
  };
  return (vanishes(matrix.b, matrix.a) && vanishes(matrix.c, matrix.d)) ||
         (vanishes(matrix.a, matrix.b) && vanishes(matrix.d, matrix.c));
}

int orientation_of(const Matrix& matrix) {
  // Rows run along (a, b), and follow each other against (c, d).
  if (std::abs(matrix.a) > std::abs(matrix.b)) {
    if (matrix.d > 0) return matrix.a > 0 ? 1 : 2;
    return matrix.a > 0 ? 4 : 3;
  }
  if (matrix.b < 0) return matrix.c < 0 ? 5 : 6;
  return matrix.c < 0 ? 8 : 7;
}

PageGeometry::PageGeometry(const Object& page) {
  QPDFPageObjectHelper helper(page);
  const double degrees = std::fmod(number_or(helper.getAttribute("/Rotate", false), 0), 360);
  const int clockwise = std::isfinite(degrees) ? (static_cast<int>(degrees) + 360) % 360 : 0;
  to_upright.rotatex90(360 - clockwise);
  from_upright.rotatex90(clockwise);

  constexpr double kLetterWidth = 612;  // What viewers assume.
  constexpr double kLetterHeight = 792;
  const Box media = box_from(helper.getAttribute("/MediaBox", false))
                        .value_or(Box(0, 0, kLetterWidth, kLetterHeight));
  const Box cropped =
      intersection(media, box_from(helper.getAttribute("/CropBox", false)).value_or(media));
  visible = to_upright.transformRectangle(width_of(cropped) > 0 && height_of(cropped) > 0 ? cropped
                                                                                          : media);
  if (!std::isnormal(width_of(visible) * height_of(visible)))
    throw_damaged_pdf("a page has no size");
  if (const double unit = number_or(entry(page, "/UserUnit"), 1); unit > 0) units_per_inch /= unit;
}

}  // namespace framelane::document
