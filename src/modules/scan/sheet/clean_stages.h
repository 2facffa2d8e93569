#pragma once

#include "framelane/schema.h"
#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// ScanClean on the device that `make_ops` stands for.
Stages make_clean_stages(const StepSetup& setup, PixelOpsFactory make_ops);

}  // namespace framelane::scan
