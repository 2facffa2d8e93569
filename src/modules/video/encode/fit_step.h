#pragma once

#include "modules/video/encode/encode_settings.h"

namespace framelane::video {

/// Gives all the pictures of a stream the size, depth and colour tags of its first, in a layout
/// that the encoders take on the setup's device.
std::unique_ptr<Step> make_fit_step(const EncodeSettings& settings, const StepSetup& setup);

}  // namespace framelane::video
