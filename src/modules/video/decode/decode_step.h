#pragma once

#include "framelane/schema.h"
#include "modules/video/decode/decode_hooks.h"
#include "modules/video/decode/hardware_session.h"

namespace framelane::video {

/// For every module that calls make_decode_step().
PropertySpec max_pixels_property();

/// VideoDecode's step. Without `hardware` it decodes in software.
std::unique_ptr<Step> make_decode_step(const StepSetup& setup, HardwareFactory hardware = {},
                                       DecodeHooks hooks = {});

}  // namespace framelane::video
