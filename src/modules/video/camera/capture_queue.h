#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "framelane/memory.h"
#include "modules/video/camera/v4l2_format.h"

namespace framelane::video {

/// One buffer that the driver has filled.
struct Capture {
  /// Describes its first memory. Once released, on any thread, it goes back to the driver.
  std::shared_ptr<Buffer> buffer;
  /// The filled part of each memory. Those of a DMABUF may be read only under a CpuAccess.
  std::vector<std::span<uint8_t>> filled;
  uint32_t sequence = 0;
  bool is_damaged = false;
  /// When it was taken, by the steady clock; unset if the driver uses another.
  std::optional<std::chrono::nanoseconds> taken;
};

/// A camera that streams into its driver's buffers. They, and the open device, last until the
/// last Capture is released.
class CaptureQueue {
 public:
  /// Starts the camera, which has its format. `memory` is Host or DmaBuf. Throws Error.
  CaptureQueue(V4l2Device camera, const DeviceFormat& format, int buffer_count, MemoryType memory);
  /// Stops the camera.
  ~CaptureQueue();
  CaptureQueue(const CaptureQueue&) = delete;
  CaptureQueue& operator=(const CaptureQueue&) = delete;

  /// The next filled buffer, or nothing if none came in time. Throws Error.
  std::optional<Capture> next(std::chrono::milliseconds timeout);
  /// Whether the driver has so few buffers left that it will lose frames unless one comes back.
  bool is_starving() const;

 private:
  class Buffers;
  std::shared_ptr<Buffers> buffers_;
};

}  // namespace framelane::video
