#pragma once

#include <array>

#include "modules/image/ops/color.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {

/// Takes (x, y) to (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]). Pixel centres are at whole
/// numbers.
using AffineMap = std::array<double, 6>;

/// Turns clockwise and scales, and takes the centre of `input` to the centre of `output`.
AffineMap about_centres(double degrees, double scale, Size input, Size output);
/// Throws Error if there is none.
AffineMap inverse(const AffineMap& map);

PropertySpec warp_interpolation_property();

/// An operation that moves pixels by an affine map. Reads `interpolation` and `background`.
class Warp : public ImageOperation {
 public:
  explicit Warp(const Properties& properties);

  ImageFormat output_format(const ImageFormat& input) const final;
  bool is_identity(const ImageFormat& input) const final;
  void run(const ImageView& input, const ImageView& output) const final;
  std::vector<Fragment> fragments(const FragmentSite& site) const final;

 private:
  virtual Size output_size(Size input) const = 0;
  /// From input to output positions.
  virtual AffineMap map_for(Size input, Size output) const = 0;

  bool linear_;
  Color background_;
};

}  // namespace framelane::ops
