// Counting a picture's levels. This file compiles under NVRTC and for the host.
#ifndef FRAMELANE_OVERLAY_CENSUS_H
#define FRAMELANE_OVERLAY_CENSUS_H

#ifndef __CUDACC__
#include "modules/overlay/kernel/levels.h"
#endif

namespace framelane::overlay {

constexpr int kLevels = 256;

struct Census {
  draw::Canvas picture;  ///< Only read.
  draw::Channel mask;    ///< Bytes, one for each pixel; null if every pixel counts.
  Mix mix;               ///< To the 8-bit level that is counted.
  int bins;
  float* shares;  ///< The result, one for each bin.

  FL_FN bool counts(int x, int y) const {
    return mask.first == nullptr || mask.at<unsigned char>(x, y) != 0;
  }

  FL_FN int level_at(int x, int y) const { return mix(levels_at(picture, x, y)); }

  /// `totals` has the number of pixels at each level.
  FL_FN void set_share(int bin, const unsigned long long* totals) const {
    unsigned long long inside = 0;
    unsigned long long all = 0;
    for (int level = 0; level < kLevels; ++level) {
      all += totals[level];
      if (level * bins / kLevels == bin) inside += totals[level];
    }
    shares[bin] = all > 0 ? float(double(inside) / double(all)) : 0.0F;
  }
};

}  // namespace framelane::overlay

#endif
