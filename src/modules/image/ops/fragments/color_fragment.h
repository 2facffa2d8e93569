#ifndef FRAMELANE_COLOR_FRAGMENT_H
#define FRAMELANE_COLOR_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

/// Each colour channel on its own. Alpha is kept.
struct GainBias {
  float gain[3];
  float bias[3];

  FL_FN Pixel operator()(Pixel p) const {
    return {{saturate(fmaf(p.c[0], gain[0], bias[0])), saturate(fmaf(p.c[1], gain[1], bias[1])),
             saturate(fmaf(p.c[2], gain[2], bias[2])), p.c[3]}};
  }
};

enum class AlphaRule {
  Opaque,   ///< The input has none.
  Keep,     ///< Both sides have it.
  Flatten,  ///< The output has none, so the input goes over a background.
};

/// A 3x4 matrix on the first kInputs channels.
template <int kInputs, AlphaRule kRule>
struct MixChannels {
  float matrix[3][4];
  float background[3];

  FL_FN Pixel operator()(Pixel p) const {
    if (kRule == AlphaRule::Flatten) {
      FL_UNROLL
      for (int i = 0; i < 3; ++i) p.c[i] = fmaf(p.c[i] - background[i], p.c[3], background[i]);
    }
    return {{mix(0, p), mix(1, p), mix(2, p), kRule == AlphaRule::Keep ? p.c[3] : 1.0F}};
  }

  /// Luma comes last, so that pixels with the same chroma share the rest of the sum.
  FL_FN float mix(int row, Pixel p) const {
    float sum = matrix[row][3];
    if (kInputs > 2) sum = fmaf(matrix[row][2], p.c[2], sum);
    if (kInputs > 1) sum = fmaf(matrix[row][1], p.c[1], sum);
    return saturate(fmaf(matrix[row][0], p.c[0], sum));
  }
};

}  // namespace framelane::kernel

#endif
