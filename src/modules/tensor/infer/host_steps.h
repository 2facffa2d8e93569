#pragma once

#include "framelane/schema.h"

namespace framelane::infer {

/// Infer on the CPU, by ONNX Runtime.
Stages make_host_stages(const StepSetup& setup);

}  // namespace framelane::infer
