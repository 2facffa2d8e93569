// Compiled for the host with the plugin, and for the GPU when a pipeline first needs it.
#ifndef VIGNETTE_FRAGMENT_H
#define VIGNETTE_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace example {

/// Darkens by the square of the distance from the centre, up to `strength` in the corners. It needs
/// each pixel's position, so it is a gather.
struct Vignette {
  float strength;

  template <class Input>
  FL_FN framelane::kernel::Pixel operator()(const Input& in, int x, int y) const {
    const framelane::kernel::Pixel p = in.at(x, y);
    const float kept = gain(x, y, in.width(), in.height());
    return {{p.c[0] * kept, p.c[1] * kept, p.c[2] * kept, p.c[3]}};
  }

  FL_FN float gain(int x, int y, int width, int height) const {
    const float across = (2.0F * x + 1) / width - 1;
    const float down = (2.0F * y + 1) / height - 1;
    return 1 - strength * (across * across + down * down) / 2;
  }
};

}  // namespace example

#endif
