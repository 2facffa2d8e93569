#pragma once

#include "modules/scan/cuda/kernels.h"

namespace framelane::scan::device {

/// For the process's CUDA device. The first call compiles and loads the kernels. Thread-safe.
/// Throws FatalError.
Launcher cuda_launcher();

}  // namespace framelane::scan::device
