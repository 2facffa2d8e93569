// The conversion that a player without a YUV shader makes.
#pragma once

#include "framelane/schema.h"

namespace framelane::bench {

/// The module `Swscale`: 8-bit 4:2:0 BT.709 to RGBA with libswscale, a frame on each worker. The
/// library is loaded here, so that the other workloads run without it. Throws if it is missing.
ModuleSchema swscale_schema();

}  // namespace framelane::bench
