#pragma once

#include "picture.h"

namespace framelane::bench {

/// A 1920x1080 view of mountains and a lake, different for each seed. `grain` is the strength of
/// its finest detail, in 8-bit levels, and so sets the size of its JPEG.
Picture paint_landscape(unsigned seed, double grain);

}  // namespace framelane::bench
