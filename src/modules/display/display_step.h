#pragma once

#include <memory>

#include "framelane/schema.h"
#include "modules/display/screen.h"

namespace framelane::display {

/// Throws Error if there is no display, or no Vulkan device.
std::unique_ptr<Step> make_display_step(const StepSetup& setup, CaptureGuard guard = {});

}  // namespace framelane::display
