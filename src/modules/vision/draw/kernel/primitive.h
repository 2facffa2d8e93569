// The shapes that everything is drawn with. This file compiles under NVRTC and for the host.
#ifndef FRAMELANE_DRAW_PRIMITIVE_H
#define FRAMELANE_DRAW_PRIMITIVE_H

#ifndef __CUDACC__
#include "framelane/kernel/pixel.h"
#endif

namespace framelane::draw {

/// Opacities and weights run from 0 to this.
constexpr int kOpaque = 256;

/// A colour in a picture's own levels: R, G, B; Y, U, V; or grey.
struct Ink {
  unsigned short level[3];
  unsigned short opacity;
};

/// In pixels, from the corner of the first one.
struct Point {
  float x;
  float y;
};

/// Whole pixels. `right` and `bottom` are just outside.
struct Area {
  int left;
  int top;
  int right;
  int bottom;

  FL_FN bool meets(const Area& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

/// A glyph's coverage, a byte for each pixel, and its place relative to the pen.
struct Sprite {
  int mask;  ///< The offset of its first byte among the masks.
  int left;
  int top;
  int width;
  int height;
};

FL_FN float larger(float a, float b) { return a > b ? a : b; }
FL_FN float smaller(float a, float b) { return a < b ? a : b; }

/// Brings any number, even a NaN, to where pixels can be counted. No picture reaches that far.
FL_FN float within_reach(float position) {
  constexpr float kReach = 1 << 21;
  return smaller(larger(position, -kReach), kReach);
}

/// A sprite, or a turned rectangle with round corners, filled or outlined: lines and discs are
/// such rectangles too. One that is all zeros draws nothing.
struct alignas(16) Primitive {
  static constexpr int kNoMask = -1;

  Area area;  ///< No pixel outside it changes.
  Point centre;
  Point axis;       ///< The unit vector along the first side.
  Point half_size;  ///< Without the corners' radius.
  float radius;
  float half_stroke;  ///< Zero if it is filled.
  Ink ink;
  int mask;  ///< As in a Sprite that fills `area`.

  /// To the edge of what is painted; negative inside. Not for sprites.
  FL_FN float distance(float x, float y) const {
    const float right = x - centre.x;
    const float down = y - centre.y;
    const float along = fabsf(right * axis.x + down * axis.y) - half_size.x;
    const float across = fabsf(down * axis.x - right * axis.y) - half_size.y;
    const float past_end = larger(along, 0.0F);
    const float past_side = larger(across, 0.0F);
    const float to_outline = sqrtf(past_end * past_end + past_side * past_side) +
                             smaller(larger(along, across), 0.0F) - radius;
    return half_stroke > 0.0F ? fabsf(to_outline) - half_stroke : to_outline;
  }
};

/// The pixels that lie within `margin` of the rectangle with these two corners.
FL_FN Area area_around(Point a, Point b, float margin) {
  return {int(floorf(smaller(a.x, b.x) - margin)), int(floorf(smaller(a.y, b.y) - margin)),
          int(ceilf(larger(a.x, b.x) + margin)), int(ceilf(larger(a.y, b.y) + margin))};
}

// Points given to the functions below are within_reach().

/// A stroke with round ends.
FL_FN Primitive make_line(Point from, Point to, float width, Ink ink) {
  const Point span{to.x - from.x, to.y - from.y};
  const float length = sqrtf(span.x * span.x + span.y * span.y);
  return {area_around(from, to, width / 2 + 1),
          {from.x + span.x / 2, from.y + span.y / 2},
          length > 1e-3F ? Point{span.x / length, span.y / length} : Point{1, 0},
          {length / 2, 0},
          width / 2,
          0,
          ink,
          Primitive::kNoMask};
}

FL_FN Primitive make_disc(Point centre, float radius, Ink ink) {
  return make_line(centre, centre, 2 * radius, ink);
}

/// Filled if `stroke` is zero; otherwise the stroke is centred on the outline.
FL_FN Primitive make_rectangle(Point a, Point b, float radius, float stroke, Ink ink) {
  const Point half{fabsf(b.x - a.x) / 2, fabsf(b.y - a.y) / 2};
  const float fitting = smaller(radius, smaller(half.x, half.y));
  return {area_around(a, b, stroke / 2 + 1),
          {(a.x + b.x) / 2, (a.y + b.y) / 2},
          {1, 0},
          {half.x - fitting, half.y - fitting},
          fitting,
          stroke / 2,
          ink,
          Primitive::kNoMask};
}

FL_FN Primitive make_sprite(const Sprite& sprite, int pen_x, int pen_y, Ink ink) {
  const int left = pen_x + sprite.left;
  const int top = pen_y + sprite.top;
  return {
      {left, top, left + sprite.width, top + sprite.height}, {}, {}, {}, 0, 0, ink, sprite.mask};
}

}  // namespace framelane::draw

#endif
