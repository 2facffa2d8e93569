#include "modules/overlay/shape_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/number_text.h"
#include "core/text.h"
#include "framelane/diagnostic.h"
#include "modules/overlay/kernel/figures.h"

namespace framelane::overlay {
namespace {

using enum Shape::Kind;

constexpr size_t kMostBytes = size_t{1} << 20;

struct Syntax {
  std::string_view name;
  Shape::Kind kind;
  size_t least_numbers;
  std::string_view numbers;
};

constexpr Syntax kSyntaxes[] = {{"rect", Rectangle, 4, "x,y,width,height"},
                                {"rectangle", Rectangle, 4, "x,y,width,height"},
                                {"circle", Circle, 3, "x,y,radius"},
                                {"line", Line, 4, "x,y of two points or more"},
                                {"polygon", Polygon, 6, "x,y of three points or more"}};

bool has_area(Shape::Kind kind) { return kind == Rectangle || kind == Circle; }

[[noreturn]] void throw_malformed(std::string_view shape, std::string_view expected) {
  throw Error("E945", fmt::format("the shape '{:.80}' is malformed; expected {}", shape, expected),
              "Write shapes such as \"rect 10,20,100,50 red filled; line 0,0,30,30\".");
}

/// Empty if one is malformed.
std::vector<float> parse_numbers(std::string_view list) {
  std::vector<float> numbers;
  for (const std::string_view item : split_list(list)) {
    const std::optional<float> number = to_number<float>(item);
    if (!number || !(std::abs(*number) <= kMaxImageSide)) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

bool fits(const Syntax& syntax, const std::vector<float>& numbers) {
  if (!has_area(syntax.kind))
    return numbers.size() >= syntax.least_numbers && numbers.size() % 2 == 0;
  return numbers.size() == syntax.least_numbers && numbers[2] > 0 && numbers.back() > 0;
}

/// A space after a comma does not end a word.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view part : split_list(text, " \t")) {
    if (words.empty() || !words.back().ends_with(',')) words.emplace_back();
    words.back() += lower_case(part);
  }
  return words;
}

Shape parse_shape(std::string_view text) {
  const std::vector<std::string> words = words_of(text);
  const Syntax* syntax = std::ranges::find(kSyntaxes, words[0], &Syntax::name);
  if (syntax == std::end(kSyntaxes)) throw_malformed(text, "rect, circle, line or polygon");
  Shape shape{syntax->kind, parse_numbers(words.size() > 1 ? words[1] : "")};
  if (!fits(*syntax, shape.numbers)) {
    throw_malformed(text, fmt::format("{}, within ±{}{}", syntax->numbers, kMaxImageSide,
                                      has_area(shape.kind) ? " and with a size above 0" : ""));
  }
  for (size_t i = 2; i < words.size(); ++i) {
    if (words[i] == "filled") {
      if (!has_area(shape.kind)) throw_malformed(text, "'filled' only on a rect or a circle");
      shape.is_filled = true;
    } else {
      if (shape.color) throw_malformed(text, "one colour, and a semicolon before the next shape");
      shape.color = ops::parse_color(words[i], "a shape's colour");
    }
  }
  return shape;
}

}  // namespace

std::vector<Shape> parse_shapes(std::string_view text) {
  if (text.size() > kMostBytes) throw_malformed(text, "at most 1 MiB of shapes");
  std::vector<Shape> shapes;
  for (const std::string_view part : split_list(text, ";\n")) shapes.push_back(parse_shape(part));
  return shapes;
}

void append_primitives(const Shape& shape, int stroke, draw::Ink ink,
                       std::vector<draw::Primitive>& primitives) {
  const std::vector<float>& n = shape.numbers;
  const auto width = static_cast<float>(stroke);
  if (shape.kind == Rectangle) {
    const draw::Point low{n[0], n[1]};
    const draw::Point high{n[0] + n[2], n[1] + n[3]};
    if (shape.is_filled) return primitives.push_back(make_rectangle(low, high, 0, 0, ink));
    for (int side = 0; side < kSides; ++side)
      primitives.push_back(make_side(low, high, side, width, ink));
  } else if (shape.kind == Circle) {
    const float middle = n[2] - width / 2;
    primitives.push_back(shape.is_filled || n[2] <= width
                             ? make_disc({n[0], n[1]}, n[2], ink)
                             : make_rectangle({n[0] - middle, n[1] - middle},
                                              {n[0] + middle, n[1] + middle}, middle, width, ink));
  } else {
    // A level or upright line is then on whole pixels.
    const float shift = stroke % 2 == 1 ? 0.5F : 0;
    const auto point = [&](size_t i) { return draw::Point{n[i] + shift, n[i + 1] + shift}; };
    for (size_t i = 0; i < n.size() - (shape.kind == Line ? 2 : 0); i += 2) {
      primitives.push_back(make_line(point(i), point((i + 2) % n.size()), width, ink));
    }
  }
}

}  // namespace framelane::overlay
