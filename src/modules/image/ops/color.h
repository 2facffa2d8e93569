// Colour arithmetic, on samples over their largest value and in logical order, as in a Pixel.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "framelane/image_operation.h"
#include "modules/image/ops/fragments/color_fragment.h"

namespace framelane::ops {

/// Red, green, blue and alpha, from 0 to 1.
using Color = std::array<double, 4>;

/// Takes 8-bit levels (`R,G,B`, `R,G,B,A` or one grey), `#rrggbb`, `#rrggbbaa` or a name. Throws
/// Error, which names `property`.
Color parse_color(std::string_view text, std::string_view property = "background");

/// Three rows of three gains and a bias.
struct ColorTransform {
  std::array<std::array<double, 4>, 3> m{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

  /// This transform, followed by `next`.
  ColorTransform then(const ColorTransform& next) const;
  ColorTransform inverse() const;
  /// Whether no channel depends on another.
  bool is_diagonal() const;
  bool is_identity() const;
};

/// From R, G, B to luma (0 to 1) and the two colour differences (-0.5 to 0.5).
ColorTransform rgb_to_ycbcr(ColorMatrix matrix);
/// From those to the samples of a YUV format.
ColorTransform ycbcr_to_samples(const ImageFormat& format);
/// From the samples of one format to those of another. Grey is full-range luma: a YUV input's own,
/// or else by the matrix of `to`.
ColorTransform conversion(const ImageFormat& from, const ImageFormat& to);

/// `color`, which is sRGB, as a pixel of a layer of `format`.
kernel::Pixel to_pixel(const Color& color, const ImageFormat& format, Layer layer = Layer::Whole);

/// Every variant of MixChannels has the same fields.
using MixArguments = kernel::MixChannels<3, kernel::AlphaRule::Flatten>;
MixArguments mix_arguments(const ColorTransform& transform, const Color& background);
/// The full name of the AlphaRule that the site's formats require.
std::string alpha_rule(const FragmentSite& site);

/// A point fragment that applies `transform` to the first `inputs` channels. Alpha is kept, made
/// opaque, or flattened over `background`, as the site's formats require.
Fragment mix_fragment(const ColorTransform& transform, int inputs, const FragmentSite& site,
                      const Color& background = {});
/// A cheaper one, for a diagonal transform.
Fragment gain_bias_fragment(const ColorTransform& transform);

}  // namespace framelane::ops
