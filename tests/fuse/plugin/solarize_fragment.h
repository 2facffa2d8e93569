#ifndef SOLARIZE_FRAGMENT_H
#define SOLARIZE_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace example {

/// Folds what is brighter than `threshold` back down. Alpha is kept.
struct Solarize {
  using Pixel = framelane::kernel::Pixel;

  float threshold;

  FL_FN Pixel operator()(Pixel p) const {
    return {{fold(p.c[0]), fold(p.c[1]), fold(p.c[2]), p.c[3]}};
  }

  FL_FN float fold(float value) const {
    return framelane::kernel::saturate(threshold - fabsf(value - threshold));
  }
};

}  // namespace example

#endif
