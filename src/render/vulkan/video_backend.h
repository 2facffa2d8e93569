#pragma once

#include <string_view>

#include "render/backend_table.h"
#include "render/plane_copier.h"
#include "render/vulkan/canvas.h"

namespace framelane::render::vulkan {

/// What the renderer lends its backends.
struct BackendContext {
  Device& device;
  Queue& queue;
  const ShaderInterface& shaders;
  PlaneCopier& copier;
  RenderStatistics& statistics;
};

/// Gets frames of one layout, from one kind of memory, on to the canvas.
class IVideoBackend {
 public:
  virtual ~IVideoBackend() = default;

  virtual std::string_view name() const = 0;
  /// Takes in a frame that has been checked. Gives the batch that the caller must submit, and may
  /// draw it in.
  virtual Batch load(const VideoFrame& frame) = 0;
  /// Draws the frame that was loaded last.
  virtual void draw(const Batch& batch, const Canvas& canvas, const ShaderConstants& constants) = 0;
};

/// Every backend that the context's device can run.
BackendTable<IVideoBackend> make_backend_table(const BackendContext& context);

}  // namespace framelane::render::vulkan
