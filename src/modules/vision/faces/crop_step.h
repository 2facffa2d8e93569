#pragma once

#include "framelane/schema.h"

namespace framelane::faces {

/// Of a crop, for a network that leaves its size open.
inline constexpr int64_t kFaceMeshSide = 192;

/// FaceCrop, on whichever device `setup` names.
Stages make_crop_stages(const StepSetup& setup);

}  // namespace framelane::faces
