#pragma once

#include "render/vulkan/queue.h"
#include "render/vulkan/shader_interface.h"

namespace framelane::render::vulkan {

/// The image that frames are drawn on: the offscreen target, or what a swap chain is copied from.
/// Between writes it is ready to be copied from.
class Canvas {
 public:
  /// Starts black.
  Canvas(Device& device, Queue& queue, const ShaderInterface& shaders, Size size);

  Size size() const { return image_.shape.size; }
  VkImage image() const { return image_.get(); }

  void clear(VkCommandBuffer commands) const;
  void draw(VkCommandBuffer commands, VkPipeline pipeline, const ImageBindings& planes,
            const ShaderConstants& constants) const;
  /// Waits for the queue.
  Screenshot read();

 private:
  Device& device_;
  Queue& queue_;
  const ShaderInterface& shaders_;
  Image image_;
  ImageBindings bindings_;
  std::unique_ptr<MappedBuffer> read_back_;
};

}  // namespace framelane::render::vulkan
