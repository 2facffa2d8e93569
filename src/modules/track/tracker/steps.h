// Track's steps. Neither needs CUDA, so both are tested anywhere.
#pragma once

#include <functional>
#include <memory>

#include "framelane/schema.h"

namespace framelane::track {

std::unique_ptr<Step> make_cpu_step(const StepSetup& setup);

/// Queues track_batch() for each of `blocks` on a stream. It must be safe to capture.
using Launcher = std::function<void(void* stream, const uint8_t* parameters, int blocks)>;

std::unique_ptr<Step> make_device_step(const StepSetup& setup, Launcher launcher);

}  // namespace framelane::track
