#pragma once

#include <memory>

#include "framelane/device.h"

namespace framelane::cuda {

/// With `graphs`, work of a shape that has been seen before is captured with the upload of its
/// parameters, and from then on launched as one CUDA graph.
std::unique_ptr<Replayer> make_replayer(bool graphs);

}  // namespace framelane::cuda
