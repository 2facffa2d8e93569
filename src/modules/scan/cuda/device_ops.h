#pragma once

#include <memory>

#include "modules/scan/cuda/kernels.h"
#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan::device {

/// Operations that only queue work, on the device of the context that is attached. They make no
/// CUDA call themselves, so they run on any Device for which there is a `launcher`.
std::unique_ptr<PixelOps> make_device_ops(Launcher launcher);

}  // namespace framelane::scan::device
