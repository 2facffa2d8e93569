#include <algorithm>
#include <cmath>

#include "modules/image/ops/fragments/tone_fragment.h"
#include "modules/image/ops/tone_map.h"

namespace framelane::ops {
namespace {

double srgb_to_light(double level) {
  return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
}

double scene_to_hlg(double scene) {
  if (scene <= 1.0 / 12) return std::sqrt(3 * scene);
  return kernel::kHlgA * std::log(12 * scene - kernel::kHlgB) + kernel::kHlgC;
}

kernel::Pixel light_in_bt2020(const Color& srgb) {
  ColorTransform to_bt709;
  for (int c = 0; c < 3; ++c) {
    const auto [red, green, blue] = kernel::bt709_from_bt2020(c);
    to_bt709.m[c] = {red, green, blue, 0};
  }
  const ColorTransform to_bt2020 = to_bt709.inverse();
  kernel::Pixel light{};
  for (int row = 0; row < 3; ++row) {
    for (int c = 0; c < 3; ++c) light.c[row] += to_bt2020.m[row][c] * srgb_to_light(srgb[c]);
  }
  return light;
}

}  // namespace

Color with_transfer(const Color& color, ColorTransfer transfer) {
  if (transfer == ColorTransfer::Sdr) return color;
  const kernel::Pixel light = light_in_bt2020(color);
  const double of_peak =
      std::max(kernel::bt2020_luminance()(light), kernel::kFaintestLight) / kernel::kPeakLight;
  const double hlg_gain = kernel::hlg_gain(std::pow(of_peak, 1 / kernel::kHlgGamma));
  Color result = color;
  for (int c = 0; c < 3; ++c) {
    result[c] = transfer == ColorTransfer::Pq ? kernel::light_to_pq(light.c[c])
                                              : scene_to_hlg(light.c[c] / hlg_gain);
  }
  return result;
}

}  // namespace framelane::ops
