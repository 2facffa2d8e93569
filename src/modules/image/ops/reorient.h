#pragma once

#include "modules/image/ops/operation.h"

namespace framelane::ops {

/// An exact flip or quarter turn.
std::shared_ptr<const ImageOperation> make_reorient(Orientation orientation);

}  // namespace framelane::ops
