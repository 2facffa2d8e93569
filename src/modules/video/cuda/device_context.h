#pragma once

#include "framelane/device.h"
#include "modules/video/av/library.h"

namespace framelane::video {

/// An AVHWDeviceContext on the engine's own CUDA context, whose work FFmpeg queues on `stream`.
/// It keeps the stream alive. Null if this FFmpeg was built without CUDA.
AvBuffer make_device_context(std::shared_ptr<DeviceStream> stream);

}  // namespace framelane::video
