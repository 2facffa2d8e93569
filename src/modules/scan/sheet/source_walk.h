#pragma once

#include <utility>

#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// Pixel (x, y) of a reoriented raster comes from `origin + x * across + y * down`.
struct SourceWalk {
  const Byte* origin;
  long long across;
  long long down;
};

/// `source` has pixels.
inline SourceWalk walk_for(Raster source, Orientation orientation) {
  SourceWalk walk{.origin = source.at(orientation.flip_x ? source.width - 1 : 0,
                                      orientation.flip_y ? source.height - 1 : 0),
                  .across = orientation.flip_x ? -source.channels : source.channels,
                  .down = orientation.flip_y ? -source.stride : source.stride};
  if (orientation.transpose) std::swap(walk.across, walk.down);
  return walk;
}

}  // namespace framelane::scan
