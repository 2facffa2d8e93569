// Bringing the engine's frames to the plain loops that judge them.
#pragma once

#include "framelane/frame.h"
#include "picture.h"

namespace framelane::bench {

/// Copies content to or from the CUDA device, and waits.
Payload copy_to(MemoryType memory, const Payload& from);
/// Of an 8-bit 4:2:0 image in host memory, with each chroma sample repeated.
Picture to_rgb(const Payload& image);
/// Zero unless `result`, in any memory, is RGB.
double psnr_of(const Payload& result, const Picture& expected);

}  // namespace framelane::bench
