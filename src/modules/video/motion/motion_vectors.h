#pragma once

#include "framelane/step.h"
#include "modules/video/av/library.h"

namespace framelane::video {

/// Records of the vectors of `picture` that are at least `threshold` pixels long, as they lie once
/// `orientation`, which has EXIF's numbers, is undone.
Payload motion_vectors_of(const AVFrame& picture, double threshold, int orientation,
                          StepContext& context);

}  // namespace framelane::video
