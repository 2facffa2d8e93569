#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "framelane/pixel_format.h"

namespace framelane {

struct Plane {
  uint8_t* data = nullptr;
  ptrdiff_t stride = 0;  ///< Bytes from one row to the next; not negative on a device.

  uint8_t* row(int y) const { return data + stride * y; }
};

/// Pixels that someone else owns.
struct ImageView {
  ImageFormat format;
  std::array<Plane, kMaxPlanes> planes;
};

}  // namespace framelane
