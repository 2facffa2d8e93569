#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "framelane/schema.h"

namespace framelane::video {

/// What a decoder sends, on every device.
inline constexpr PixelFormatSet kDecodedFormats{
    PixelFormat::Yuv420p, PixelFormat::Yuv420p10, PixelFormat::Yuv422p, PixelFormat::Yuv444p,
    PixelFormat::Gray,    PixelFormat::Rgb,       PixelFormat::Rgb48,   PixelFormat::Rgba};

/// Sends decoded pictures planar, upright and in the step's memory. On a GPU one fused kernel does
/// that, and so frees the decoder's surface at once, however long the frame waits for a batch.
/// Thread-safe.
class PictureSender {
 public:
  explicit PictureSender(const StepSetup& setup)
      : device_(setup.device), optimisations_(setup.optimisations) {}

  /// Undoes `orientation`, which has EXIF's numbers. The caller keeps a surface until the work that
  /// this queues is done.
  void send(FrameData frame, int orientation, StepContext& context);

 private:
  Step& step_for(PixelFormat pixels, int orientation);

  Device* const device_;
  const Optimisations optimisations_;
  std::mutex mutex_;
  std::map<std::pair<PixelFormat, int>, std::unique_ptr<Step>> steps_;
};

}  // namespace framelane::video
