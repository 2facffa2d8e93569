#include "modules/image/ops/warp.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "embedded/warp_fragment.h"
#include "modules/image/ops/cpu/remap.h"
#include "modules/image/ops/fragments/warp_fragment.h"

namespace framelane::ops {
namespace {

/// Leaves WarpNumber a spare bit.
constexpr double kMaxCoordinate = 1LL << (62 - kernel::WarpNumber::kFractionBits);

kernel::WarpNumber to_fixed(double value) {
  const long long fixed = std::llround(value * kernel::WarpNumber::kOne);
  return {static_cast<unsigned>(fixed), static_cast<int>(fixed >> 32)};
}

/// `axis` is 0 for x and 1 for y. A 4:2:0 chroma sample lies at the centre of its four pixels.
kernel::WarpRow source_row(const AffineMap& backward, int axis, bool chroma) {
  const double* row = &backward[3 * axis];
  const double offset = chroma ? (row[2] + (row[0] + row[1] - 1) / 2) / 2 : row[2];
  return {to_fixed(row[0]), to_fixed(row[1]), to_fixed(offset)};
}

void check_reach(const AffineMap& backward, Size output) {
  for (const int row : {0, 3}) {
    const double farthest = std::abs(backward[row]) * output.width +
                            std::abs(backward[row + 1]) * output.height +
                            std::abs(backward[row + 2]);
    if (farthest < kMaxCoordinate) continue;
    throw Error("E723",
                fmt::format("the transform reads {:g} pixels from the picture; the limit is {:g}",
                            farthest, kMaxCoordinate),
                "Shrink or move the picture less.");
  }
}

}  // namespace

AffineMap about_centres(double degrees, double scale, Size input, Size output) {
  const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
  const double cosine = scale * std::cos(radians);
  const double sine = scale * std::sin(radians);
  const double x = (input.width - 1) / 2.0;
  const double y = (input.height - 1) / 2.0;
  return {cosine, -sine,  (output.width - 1) / 2.0 - cosine * x + sine * y,
          sine,   cosine, (output.height - 1) / 2.0 - sine * x - cosine * y};
}

AffineMap inverse(const AffineMap& map) {
  const auto [a, b, c, d, e, f] = map;
  const double determinant = a * e - b * d;
  AffineMap result{e, -b, b * f - e * c, -d, a, d * c - a * f};
  for (double& value : result) value /= determinant;
  const bool cancels = std::abs(determinant) <= 1e-12 * std::abs(a * e);
  if (cancels || !std::ranges::all_of(result, [](double value) { return std::isfinite(value); })) {
    throw Error(
        "E722",
        fmt::format("the matrix {:g},{:g},{:g},{:g},{:g},{:g} has no inverse", a, b, c, d, e, f),
        "Give one that does not flatten the picture to a line; the identity is 1,0,0,0,1,0.");
  }
  return result;
}

PropertySpec warp_interpolation_property() {
  return {.name = "interpolation",
          .type = PropertyType::Choice,
          .default_value = "linear",
          .choices = {"nearest", "linear"},
          .choice_aliases = {{"bilinear", "linear"}},
          .help = "How pixels are read between the input's own."};
}

Warp::Warp(const Properties& properties)
    : linear_(properties.text("interpolation") == "linear"),
      background_(parse_color(properties.text("background"))) {}

ImageFormat Warp::output_format(const ImageFormat& input) const {
  const Size output = output_size(size_of(input));
  check_reach(inverse(map_for(size_of(input), output)), output);
  return with_size(input, output);
}

bool Warp::is_identity(const ImageFormat& input) const {
  const Size size = size_of(input);
  return output_size(size) == size && map_for(size, size) == AffineMap{1, 0, 0, 0, 1, 0};
}

void Warp::run(const ImageView& input, const ImageView& output) const {
  const AffineMap backward = inverse(map_for(size_of(input.format), size_of(output.format)));
  const kernel::Pixel color = to_pixel(background_, output.format);
  cpu::for_each_plane(input, output, [&](const auto& from, const auto& to, int plane) {
    cpu::warp_plane(from, source_row(backward, 0, from.halved),
                    source_row(backward, 1, from.halved), linear_,
                    cpu::in_plane_order(color, output.format.pixels, plane), to);
  });
}

std::vector<Fragment> Warp::fragments(const FragmentSite& site) const {
  const AffineMap backward = inverse(map_for(size_of(site.input), size_of(site.output)));
  const kernel::WarpAffine<true, true> arguments{source_row(backward, 0, on_chroma(site)),
                                                 source_row(backward, 1, on_chroma(site)),
                                                 to_pixel(background_, site.output, site.layer)};
  return {make_gather(embedded::warp_fragment,
                      fmt::format("WarpAffine<{}, {}>", linear_, has_alpha(site.input)), arguments,
                      size_of(site.output).subsampled(on_chroma(site)), linear_ ? 4 : 1)};
}

}  // namespace framelane::ops
