#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "render/video_frame.h"

namespace framelane::render {

class RenderError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Screenshot {
  Size size;
  std::vector<uint8_t> rgba;  ///< From the top, with no padding.
};

/// Totals since the renderer was made.
struct RenderStatistics {
  uint64_t frames = 0;
  uint64_t uploads = 0;  ///< Frames that were copied from host memory.
  uint64_t upload_bytes = 0;
  uint64_t allocations = 0;  ///< Of textures and buffers.
  std::string backend;       ///< The class that drew the latest frame.
};

/// Draws frames in a window or an offscreen image: as large as they fit, in the middle, on black,
/// with bilinear filtering. One thread uses it at a time. Failures throw RenderError.
class IVideoRenderer {
 public:
  virtual ~IVideoRenderer() = default;

  virtual std::string device_name() const = 0;
  /// CUDA memory needs a device that is also the current CUDA device.
  virtual bool supports(PixelLayout layout, Memory memory) const = 0;

  /// Queues the frame, and in a window presents it. Layout and size may differ from the last one's.
  /// Host planes have been read when this returns. CUDA planes are read by work that this queues on
  /// the frame's stream. It blocks only while too many frames are in flight.
  virtual void render(const VideoFrame& frame) = 0;
  /// Draws the latest frame again, or black if there is none.
  virtual void redraw() = 0;
  /// Of the target, in pixels. Nothing is drawn while a side is zero, as in a minimised window.
  virtual void resize(Size target) = 0;
  /// What the target shows once all that is queued has been drawn.
  virtual Screenshot screenshot() = 0;
  virtual void wait_until_idle() = 0;

  virtual RenderStatistics statistics() const = 0;
};

}  // namespace framelane::render
