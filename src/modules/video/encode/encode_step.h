#pragma once

#include "modules/video/encode/encoder.h"

namespace framelane::video {

using FeedFactory = std::function<std::unique_ptr<DeviceFeed>()>;

/// The stages that encode each stream. With `make_feed` they read device memory, and refuse the
/// streams for which NVENC does not open.
Stages make_encode_stages(EncodeSettings settings, const StepSetup& setup,
                          FeedFactory make_feed = {});

}  // namespace framelane::video
