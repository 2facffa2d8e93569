// The curves of tone mapping as polynomials, which vectorise several times better than tables.
#pragma once

#include <array>

namespace framelane::ops::cpu {

/// Stands in for a smooth function over an interval.
struct Polynomial {
  static constexpr int kTerms = 10;

  float low = 0;
  float high = 0;
  /// From the constant up, for a variable that runs from -1 at `low` to 1 at `high`.
  std::array<float, kTerms> coefficients{};
};

/// Roots straighten the curves that are steep near black.
struct ToneCurves {
  Polynomial pq;        ///< From the square root of a level to the fourth root of its light.
  Polynomial hlg;       ///< From a level above the square law to the light of the scene.
  Polynomial hlg_gain;  ///< From the eighth root of the scene's luminance.
  Polynomial roll_off;  ///< From the fourth root of light between the knee and the peak, to a gain.
  Polynomial srgb;      ///< From the fourth root of light above the straight part, to a level.
};

const ToneCurves& tone_curves();

}  // namespace framelane::ops::cpu
