#include "modules/image/ops/color.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/number_text.h"
#include "core/text.h"
#include "framelane/diagnostic.h"
#include "modules/image/ops/tone_map.h"

namespace framelane::ops {
namespace {

constexpr std::pair<std::string_view, std::string_view> kColorNames[] = {
    {"black", "#000000"}, {"white", "#ffffff"},   {"gray", "#808080"},
    {"grey", "#808080"},  {"red", "#ff0000"},     {"green", "#008000"},
    {"blue", "#0000ff"},  {"lime", "#00ff00"},    {"yellow", "#ffff00"},
    {"cyan", "#00ffff"},  {"magenta", "#ff00ff"}, {"transparent", "#00000000"}};

std::optional<Color> parse_levels(std::vector<std::string_view> levels, int base) {
  if (levels.size() == 1 && base == 10) levels = {levels[0], levels[0], levels[0]};
  if (levels.size() != 3 && levels.size() != 4) return std::nullopt;
  Color color{0, 0, 0, 1};
  for (size_t c = 0; c < levels.size(); ++c) {
    const std::optional<uint8_t> level = to_number<uint8_t>(levels[c], base);
    if (!level) return std::nullopt;
    color[c] = *level / 255.0;
  }
  return color;
}

std::optional<Color> parse_hexadecimal(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::vector<std::string_view> levels;
  for (size_t i = 0; i < digits.size(); i += 2) levels.push_back(digits.substr(i, 2));
  return parse_levels(levels, 16);
}

std::optional<Color> parse_decimal(std::string_view list) {
  const std::vector<std::string_view> levels = split_list(list);
  if (std::ssize(levels) != std::ranges::count(list, ',') + 1) return std::nullopt;
  return parse_levels(levels, 10);
}

bool is_near(double a, double b) { return std::abs(a - b) < 1e-9; }

ColorTransform rgb_to_samples(const ImageFormat& format) {
  switch (info(format.pixels).model) {
    case ColorModel::Yuv:
      return rgb_to_ycbcr(format.matrix).then(ycbcr_to_samples(format));
    case ColorModel::Gray:
      return rgb_to_ycbcr(format.matrix);
    default:
      return {};
  }
}

}  // namespace

Color parse_color(std::string_view text, std::string_view property) {
  std::string spelling = lower_case(text);
  for (const auto& [name, value] : kColorNames) {
    if (spelling == name) spelling = value;
  }
  const std::optional<Color> color = spelling.starts_with('#')
                                         ? parse_hexadecimal(std::string_view(spelling).substr(1))
                                         : parse_decimal(spelling);
  if (color) return *color;
  throw Error(
      "E201", fmt::format("{} is '{}', but must be a colour", property, text),
      "Give levels from 0 to 255 as R,G,B or R,G,B,A, or #rrggbb, or a name such as white.");
}

ColorTransform ColorTransform::then(const ColorTransform& next) const {
  ColorTransform both;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 4; ++column) {
      both.m[row][column] = column == 3 ? next.m[row][3] : 0;
      for (int k = 0; k < 3; ++k) both.m[row][column] += next.m[row][k] * m[k][column];
    }
  }
  return both;
}

ColorTransform ColorTransform::inverse() const {
  const auto cofactor = [this](int row, int column) {
    const auto& a = m[(row + 1) % 3];
    const auto& b = m[(row + 2) % 3];
    return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
  };
  const double determinant =
      m[0][0] * cofactor(0, 0) + m[0][1] * cofactor(0, 1) + m[0][2] * cofactor(0, 2);
  ColorTransform result;
  for (int i = 0; i < 3; ++i) {
    for (int k = 0; k < 3; ++k) {
      result.m[i][k] = cofactor(k, i) / determinant;
      result.m[i][3] -= result.m[i][k] * m[k][3];
    }
  }
  return result;
}

bool ColorTransform::is_diagonal() const {
  for (int i = 0; i < 3; ++i) {
    if (!is_near(m[i][(i + 1) % 3], 0) || !is_near(m[i][(i + 2) % 3], 0)) return false;
  }
  return true;
}

bool ColorTransform::is_identity() const {
  for (int i = 0; i < 3; ++i) {
    if (!is_near(m[i][i], 1) || !is_near(m[i][3], 0)) return false;
  }
  return is_diagonal();
}

ColorTransform rgb_to_ycbcr(ColorMatrix matrix) {
  constexpr std::pair<double, double> kRedAndBlueInLuma[] = {
      {0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
  const auto [red, blue] = kRedAndBlueInLuma[static_cast<int>(matrix)];
  const double green = 1 - red - blue;
  const double cb = 0.5 / (1 - blue);
  const double cr = 0.5 / (1 - red);
  return {{{{red, green, blue, 0},
            {-red * cb, -green * cb, 0.5, 0},
            {0.5, -green * cr, -blue * cr, 0}}}};
}

ColorTransform ycbcr_to_samples(const ImageFormat& format) {
  // The standards give deeper levels as the 8-bit ones times a power of two.
  const int bits = info(format.pixels).bits;
  const double level = static_cast<double>(1 << (bits - 8)) / ((1 << bits) - 1);
  const bool limited = format.range == ColorRange::Limited;
  const double luma = limited ? 219 * level : 1;
  const double chroma = limited ? 224 * level : 1;
  const double black = limited ? 16 * level : 0;
  return {{{{luma, 0, 0, black}, {0, chroma, 0, 128 * level}, {0, 0, chroma, 128 * level}}}};
}

ColorTransform conversion(const ImageFormat& from, const ImageFormat& to) {
  const ColorModel source = info(from.pixels).model;
  const ColorModel target = info(to.pixels).model;
  if (source == ColorModel::Gray) {
    const ColorTransform repeat{{{{1, 0, 0, 0}, {1, 0, 0, 0}, {1, 0, 0, 0}}}};
    return repeat.then(rgb_to_samples(to));
  }
  if (source == ColorModel::Yuv && target == ColorModel::Gray) {
    return ycbcr_to_samples(from).inverse();
  }
  return rgb_to_samples(from).inverse().then(rgb_to_samples(to));
}

kernel::Pixel to_pixel(const Color& color, const ImageFormat& format, Layer layer) {
  const ColorTransform transform = rgb_to_samples(format);
  const Color rgb = with_transfer(color, format.transfer);
  const double max = (1 << info(format.pixels).bits) - 1;
  kernel::Pixel pixel{{0, 0, 0, static_cast<float>(color[3])}};
  for (int c = 0; c < 3; ++c) {
    const auto& row = transform.m[c];
    const double sample = row[0] * rgb[0] + row[1] * rgb[1] + row[2] * rgb[2] + row[3];
    pixel.c[c] = std::round(std::clamp(sample, 0.0, 1.0) * max) / max;
  }
  if (layer == Layer::Chroma) return {{pixel.c[1], pixel.c[2]}};
  return pixel;
}

}  // namespace framelane::ops
