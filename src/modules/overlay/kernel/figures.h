// From records to primitives. This file compiles under NVRTC and for the host.
//
// Every record has the same number of slots, some of them empty, so each primitive is a function
// of its index alone, and a GPU draws its own records without the host knowing how many there are.
#ifndef FRAMELANE_OVERLAY_FIGURES_H
#define FRAMELANE_OVERLAY_FIGURES_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/primitive.h"
#endif

namespace framelane::overlay {

/// What a record is drawn as, and what the offsets `field` and `second_field` then point at.
enum class Figure {
  Primitive,  ///< The record is one.
  Box,        ///< x1, y1, x2, y2; and `length` rows of x, y and a confidence.
  Outline,    ///< `length` rows of x and y.
  Arrow,      ///< Its tail and its head.
  Bars,       ///< `length` heights.
};

constexpr int kSides = 4;

/// One of the strips that outline a rectangle on its inside. They do not overlap.
FL_FN draw::Primitive make_side(draw::Point low, draw::Point high, int side, float stroke,
                                draw::Ink ink) {
  if (high.x - low.x <= 2 * stroke || high.y - low.y <= 2 * stroke) {
    return side == 0 ? make_rectangle(low, high, 0, 0, ink) : draw::Primitive{};
  }
  if (side == 0) return make_rectangle(low, {high.x, low.y + stroke}, 0, 0, ink);
  if (side == 1) return make_rectangle({low.x, high.y - stroke}, high, 0, 0, ink);
  const float left = side == 2 ? low.x : high.x - stroke;
  return make_rectangle({left, low.y + stroke}, {left + stroke, high.y - stroke}, 0, 0, ink);
}

struct Figures {
  Figure figure;
  const unsigned char* first;
  const unsigned* counted;  ///< The records' number; null if they fill their room.
  int room;
  int size;
  int field;
  int second_field;
  int length;
  float least_confidence;
  float stroke;
  draw::Ink ink;
  draw::Ink plate_ink;  ///< Behind bars.
  draw::Area plot;      ///< Of bars.

  FL_FN int slots() const {
    if (figure == Figure::Primitive) return 1;
    if (figure == Figure::Arrow) return 2;
    if (figure == Figure::Box) return kSides + length;
    return figure == Figure::Outline ? length : 1 + length;
  }

  /// Of primitives.
  FL_FN int count() const {
    return slots() * (counted != nullptr && *counted < unsigned(room) ? int(*counted) : room);
  }

  FL_FN draw::Primitive primitive(int index) const {
    const unsigned char* record = first + 1LL * (index / slots()) * size;
    const int slot = index % slots();
    const auto* values = reinterpret_cast<const float*>(record + field);
    const auto* others = reinterpret_cast<const float*>(record + second_field);
    switch (figure) {
      case Figure::Box:
        return slot < kSides ? side_of(values, slot) : keypoint(others + 3 * (slot - kSides));
      case Figure::Outline:
        return line(values + 2 * slot, values + 2 * ((slot + 1) % length), stroke);
      case Figure::Arrow:
        return slot == 0 ? line(values, others, draw::larger(stroke / 2, 1))
                         : line(others, others, stroke + 1);
      case Figure::Bars:
        return slot == 0 ? filled(plot, plate_ink) : bar(values, slot - 1);
      default:
        return *reinterpret_cast<const draw::Primitive*>(record);
    }
  }

 private:
  /// False for a NaN too.
  FL_FN static bool is_near(const float* point) {
    return draw::within_reach(point[0]) == point[0] && draw::within_reach(point[1]) == point[1];
  }

  FL_FN static draw::Primitive filled(const draw::Area& area, draw::Ink fill) {
    return make_rectangle({float(area.left), float(area.top)},
                          {float(area.right), float(area.bottom)}, 0, 0, fill);
  }

  FL_FN draw::Primitive line(const float* from, const float* to, float width) const {
    if (!is_near(from) || !is_near(to)) return {};
    return make_line({from[0], from[1]}, {to[0], to[1]}, width, ink);
  }

  /// On whole pixels, to be sharp.
  FL_FN draw::Primitive side_of(const float* corners, int side) const {
    if (!is_near(corners) || !is_near(corners + 2)) return {};
    return make_side({floorf(corners[0] + 0.5F), floorf(corners[1] + 0.5F)},
                     {floorf(corners[2] + 0.5F), floorf(corners[3] + 0.5F)}, side, stroke, ink);
  }

  FL_FN draw::Primitive keypoint(const float* row) const {
    if (row[2] < least_confidence) return {};
    return line(row, row, stroke + 1);
  }

  /// The highest bar fills the plot, and none that is above zero vanishes.
  FL_FN draw::Primitive bar(const float* heights, int index) const {
    if (!(heights[index] > 0)) return {};
    float highest = 0;
    for (int i = 0; i < length; ++i) highest = draw::larger(heights[i], highest);
    const int width = plot.right - plot.left;
    const int left = plot.left + index * width / length;
    const int right = plot.left + (index + 1) * width / length - (width >= 6 * length ? 1 : 0);
    const float share = kernel::saturate(heights[index] / highest);
    const int height = int(ceilf(share * float(plot.bottom - plot.top)));
    return filled({left, plot.bottom - height, right > left ? right : left + 1, plot.bottom}, ink);
  }
};

}  // namespace framelane::overlay

#endif
