#pragma once

#include "fuse/program.h"
#include "modules/tensor/preprocess/preparation.h"

namespace framelane::tensor {

/// The one kernel that takes `picture` to the tensor. Plane 0 of its image 1 is the frame's
/// content.
fuse::Program make_fused_program(const Preparation& preparation, const ImageFormat& picture,
                                 const Fitting& fitting);

}  // namespace framelane::tensor
