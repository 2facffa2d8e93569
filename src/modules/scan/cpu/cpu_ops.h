#pragma once

#include <memory>

#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// Every operation is done when its call returns. Needs no attach(): without a context, images
/// come from host_pool().
std::unique_ptr<PixelOps> make_cpu_ops();

}  // namespace framelane::scan
