#pragma once

#include "modules/video/camera/v4l2_format.h"
#include "modules/video/live/live_thread.h"

namespace framelane::video {

struct CaptureSettings {
  FrameInfo stream;
  DeviceFormat format;
  double rate = 0;  ///< Zero when unknown.
  int buffers = 0;
  MemoryType memory = MemoryType::Host;
  double timeout_seconds = 0;
};

/// Streams from a camera that has its format into the thread's buffer, until that is to stop.
/// Throws Error when the camera fails or stalls.
void receive_frames(V4l2Device camera, const CaptureSettings& settings, LiveThread& thread);

}  // namespace framelane::video
