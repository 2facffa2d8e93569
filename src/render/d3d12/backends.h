#pragma once

#include "render/backend_table.h"
#include "render/d3d12/cuda_feed.h"
#include "render/plane_copier.h"

namespace framelane::render::d3d12 {

/// Draws the frames of one layout.
class IVideoBackend {
 public:
  virtual ~IVideoBackend() = default;

  virtual const char* name() const = 0;
  /// Takes the frame in place of the last one. If it throws, it has neither.
  virtual void load(const VideoFrame& frame) = 0;
  /// Records the drawing of that frame on the render target that is bound.
  virtual void draw(CommandList& list, Size target) = 0;
  /// What was recorded is done when the device's fence has this value.
  virtual void hold_until(uint64_t fence_value) = 0;
};

/// All of it must outlive the backends.
struct BackendContext {
  Device& device;
  PlaneCopier& copier;
  RenderStatistics& statistics;
  const ICudaSharing* cuda;  ///< Null unless it is on the device's adapter.
};

BackendTable<IVideoBackend> make_backend_table(const BackendContext& context);

}  // namespace framelane::render::d3d12
