#ifndef FRAMELANE_BLUR_FRAGMENT_H
#define FRAMELANE_BLUR_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

template <int kReach, bool kAlpha>
struct GaussianBlur {
  static constexpr int kRadius = kReach;
  static constexpr Border kBorder = Border::Mirror;

  float weights[kReach + 1];  ///< From the centre outwards.

  FL_FN Pixel vertical(const Pixel* column) const { return convolve<kAlpha>(column); }

  FL_FN Pixel horizontal(const Pixel* row) const {
    return saturate(unpremultiply<kAlpha>(convolve<false>(row)));
  }

  template <bool kPremultiply>
  FL_FN Pixel convolve(const Pixel* line) const {
    Pixel sum = premultiply<kPremultiply>(line[kReach]) * weights[0];
    FL_UNROLL
    for (int i = 1; i <= kReach; ++i) {
      const Pixel pair =
          premultiply<kPremultiply>(line[kReach - i]) + premultiply<kPremultiply>(line[kReach + i]);
      sum = sum + pair * weights[i];
    }
    return sum;
  }
};

/// One direction of a blur too wide for a stencil, whose weights would not fit the arguments.
template <bool kVertical, bool kAlpha>
struct GaussianPass {
  int radius;
  float exponent;  ///< -1 / (2 sigma^2).
  float centre_weight;

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    Pixel sum{};
    for (int i = -radius; i <= radius; ++i) {
      const int column = kVertical ? x : apply_border<Border::Mirror>(x + i, in.width());
      const int row = kVertical ? apply_border<Border::Mirror>(y + i, in.height()) : y;
      sum = sum + premultiply<kAlpha>(in.at(column, row)) * expf(exponent * (i * i));
    }
    return saturate(unpremultiply<kAlpha>(sum * centre_weight));
  }
};

}  // namespace framelane::kernel

#endif
