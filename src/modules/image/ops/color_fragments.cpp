#include <fmt/format.h>

#include <algorithm>

#include "embedded/color_fragment.h"
#include "modules/image/ops/color.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {

MixArguments mix_arguments(const ColorTransform& transform, const Color& background) {
  MixArguments mix{};
  for (int row = 0; row < 3; ++row) {
    std::copy(transform.m[row].begin(), transform.m[row].end(), mix.matrix[row]);
    mix.background[row] = background[row];
  }
  return mix;
}

std::string alpha_rule(const FragmentSite& site) {
  std::string_view rule = "Opaque";
  if (has_alpha(site.input)) rule = has_alpha(site.output) ? "Keep" : "Flatten";
  return fmt::format("framelane::kernel::AlphaRule::{}", rule);
}

Fragment mix_fragment(const ColorTransform& transform, int inputs, const FragmentSite& site,
                      const Color& background) {
  return make_fragment(FragmentKind::Point, embedded::color_fragment,
                       fmt::format("MixChannels<{}, {}>", inputs, alpha_rule(site)),
                       mix_arguments(transform, background));
}

Fragment gain_bias_fragment(const ColorTransform& transform) {
  kernel::GainBias scale{};
  for (int c = 0; c < 3; ++c) {
    scale.gain[c] = transform.m[c][c];
    scale.bias[c] = transform.m[c][3];
  }
  return make_fragment(FragmentKind::Point, embedded::color_fragment, "GainBias", scale);
}

}  // namespace framelane::ops
