#pragma once

#include <memory>

#include "framelane/image_chain.h"

namespace framelane::cuda {

/// A step that runs `chain` as fused kernels, one launch of each for a whole batch.
std::unique_ptr<Step> make_chain_step(ImageChain chain);

}  // namespace framelane::cuda
