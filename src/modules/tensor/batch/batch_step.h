#pragma once

#include <memory>

#include "framelane/schema.h"

namespace framelane::tensor {

/// The step of the module Batch, for whichever device `setup` names.
Stages make_batch_stages(const StepSetup& setup);

}  // namespace framelane::tensor
