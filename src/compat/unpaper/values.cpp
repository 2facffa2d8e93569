#include "compat/unpaper/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::unpaper {
namespace {

struct Unit {
  std::string_view name;
  float inches;
};

constexpr std::array<Unit, 3> kUnits{
    {{"in", 1}, {"cm", static_cast<float>(1 / 2.54)}, {"mm", static_cast<float>(1 / 25.4)}}};

struct Paper {
  std::string_view name;
  std::string_view width;
  std::string_view height;
};

constexpr std::array<Paper, 5> kPapers{{{"a5", "14.8cm", "21cm"},
                                        {"a4", "21cm", "29.7cm"},
                                        {"a3", "29.7cm", "42cm"},
                                        {"letter", "8.5in", "11in"},
                                        {"legal", "8.5in", "14in"}}};

Error expected(std::string_view what) { return {"E031", fmt::format("expected {}", what)}; }

/// Takes a number off the front of `text`, if one is there.
template <class Number>
std::optional<Number> take(std::string_view& text) {
  std::string_view rest = trimmed(text);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  Number number{};
  const auto [end, problem] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (problem != std::errc() || !std::isfinite(number)) return std::nullopt;
  text = rest.substr(end - rest.data());
  return number;
}

bool take_letter(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

/// Takes a length such as `6mm` off the front. The float steps are those that give unpaper's
/// sizes, which are a pixel short of the exact ones at times.
std::optional<double> take_physical_length(std::string_view& text, int64_t dpi) {
  std::string_view rest = text;
  const std::optional<float> length = take<float>(rest);
  const auto* unit = std::ranges::find(kUnits, rest.substr(0, rest.find(',')), &Unit::name);
  if (!length || unit == kUnits.end()) return std::nullopt;
  text = rest.substr(unit->name.size());
  return std::trunc(*length * unit->inches * static_cast<float>(dpi));
}

double parse_length(std::string_view text, int64_t dpi) {
  if (const auto pixels = take_physical_length(text, dpi)) return *pixels;
  if (const auto pixels = take<float>(text)) return std::trunc(*pixels);
  throw expected("a size such as 2480,3508 or 21cm,29.7cm, or a5, a4, a3, letter or legal");
}

std::array<std::string_view, 2> sides_of(std::string_view size) {
  for (const Paper& paper : kPapers) {
    if (size == paper.name) return {paper.width, paper.height};
    if (size == std::string(paper.name) + "-landscape") return {paper.height, paper.width};
  }
  const size_t comma = size.find(',');
  if (comma == std::string_view::npos) return {size, size};
  return {size.substr(0, comma), size.substr(comma + 1)};
}

/// Up to `most` values with commas between, each taken off the text by `take_one`.
template <class Take>
std::vector<double> parse_several(std::string_view text, size_t most, const Take& take_one) {
  std::vector<double> values;
  while (values.size() < most && (values.empty() || take_letter(text, ','))) {
    const std::optional<double> value = take_one(text);
    if (!value) break;
    values.push_back(*value);
  }
  if (values.empty()) throw expected("a number");
  return values;
}

}  // namespace

int64_t parse_integer(std::string_view text) {
  if (const auto number = take<int>(text)) return *number;
  throw expected("a whole number of at most nine digits");
}

double parse_real(std::string_view text) { return parse_reals(text).front(); }

std::vector<double> parse_reals(std::string_view text) {
  return parse_several(text, 2, take<double>);
}

std::vector<double> parse_pixels(std::string_view text, size_t most, int64_t dpi) {
  return parse_several(text, most, [dpi](std::string_view& rest) -> std::optional<double> {
    if (const auto pixels = take_physical_length(rest, dpi)) return pixels;
    return take<int>(rest);
  });
}

std::vector<double> parse_size(std::string_view text, int64_t dpi) {
  const auto [width, height] = sides_of(text);
  return {parse_length(width, dpi), parse_length(height, dpi)};
}

bool is_physical_size(std::string_view text) {
  auto [width, height] = sides_of(text);
  return take_physical_length(width, 1) && take_physical_length(height, 1);
}

std::string parse_directions(std::string_view text) {
  const bool horizontal = text.find('h') != std::string_view::npos;
  const bool vertical = text.find('v') != std::string_view::npos;
  if (horizontal) return vertical ? "both" : "horizontal";
  if (vertical) return "vertical";
  throw expected("h, v or h,v");
}

std::string parse_edges(std::string_view text) {
  std::vector<std::string_view> edges;
  for (const std::string_view edge : {"left", "top", "right", "bottom"}) {
    if (text.find(edge) != std::string_view::npos) edges.push_back(edge);
  }
  if (edges.empty()) throw expected("some of left, top, right and bottom");
  return fmt::to_string(fmt::join(edges, ","));
}

NumberList parse_list(std::string_view text) {
  if (text.empty()) return NumberList::everything();
  if (const auto list = NumberList::parse(text); list && !list->empty()) return *list;
  throw expected(NumberList::kExpected);
}

}  // namespace framelane::unpaper
