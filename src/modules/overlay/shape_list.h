#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "modules/image/ops/color.h"
#include "modules/vision/draw/kernel/primitive.h"

namespace framelane::overlay {

/// One that the user gave as text.
struct Shape {
  enum class Kind { Rectangle, Circle, Line, Polygon };

  Kind kind = Kind::Line;
  std::vector<float> numbers;
  std::optional<ops::Color> color;
  bool is_filled = false;
};

/// Such as `rect 10,20,100,50 red filled; line 0,0,30,30`. Throws Error.
std::vector<Shape> parse_shapes(std::string_view text);

void append_primitives(const Shape& shape, int stroke, draw::Ink ink,
                       std::vector<draw::Primitive>& primitives);

}  // namespace framelane::overlay
