#include "modules/image/ops/tone_map.h"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/color_fragment.h"
#include "embedded/tone_fragment.h"
#include "modules/image/ops/cpu/recolor.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {
namespace {

constexpr ImageFormat kRgb{PixelFormat::Rgb};

}  // namespace

void tone_map(const ImageView& input, const Color& background, const ImageView& output) {
  cpu::recolor(input, conversion(kRgb, output.format), background, output,
               conversion(input.format, kRgb));
}

Fragment tone_map_fragment(const FragmentSite& site, const Color& background) {
  static const std::string source =
      fmt::format("{}{}", embedded::color_fragment, embedded::tone_fragment);
  const std::array mixes{mix_arguments(conversion(site.input, kRgb), {}),
                         mix_arguments(conversion(kRgb, site.output), background)};
  const int inputs = std::min(info(site.input.pixels).channels, 3);
  return make_fragment(FragmentKind::Point, source,
                       fmt::format("ToneMap<{}, {}, {}>", site.input.transfer == ColorTransfer::Pq,
                                   inputs, alpha_rule(site)),
                       mixes);
}

}  // namespace framelane::ops
