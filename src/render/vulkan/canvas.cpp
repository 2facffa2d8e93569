#include "render/vulkan/canvas.h"

namespace framelane::render::vulkan {
namespace {

constexpr ImageUse kDrawn{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
                          VK_IMAGE_LAYOUT_GENERAL};

}  // namespace

Canvas::Canvas(Device& device, Queue& queue, const ShaderInterface& shaders, Size size)
    : device_(device),
      queue_(queue),
      shaders_(shaders),
      image_(device, {size, 4},
             VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                 VK_IMAGE_USAGE_TRANSFER_DST_BIT),
      bindings_(shaders.bind_canvas(image_)) {
  const Batch batch = queue.begin();
  barrier(batch.commands, image(), kUnused, kCopiedFrom);
  clear(batch.commands);
  queue.submit(batch);
}

void Canvas::clear(VkCommandBuffer commands) const {
  const VkClearColorValue black{.float32 = {0, 0, 0, 1}};
  barrier(commands, image(), kCopiedFrom, kCopiedTo);
  vkCmdClearColorImage(commands, image(), kCopiedTo.layout, &black, 1, &kWholeImage);
  barrier(commands, image(), kCopiedTo, kCopiedFrom);
}

void Canvas::draw(VkCommandBuffer commands, VkPipeline pipeline, const ImageBindings& planes,
                  const ShaderConstants& constants) const {
  barrier(commands, image(), kCopiedFrom, kDrawn);
  shaders_.dispatch(commands, pipeline, planes, bindings_, constants, size());
  barrier(commands, image(), kDrawn, kCopiedFrom);
}

Screenshot Canvas::read() {
  const size_t bytes = image_.shape.row_bytes() * size().height;
  if (!read_back_) {
    read_back_ = std::make_unique<MappedBuffer>(device_, bytes, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  }
  const Batch batch = queue_.begin();
  const VkBufferImageCopy all{.imageSubresource = kOnlyLayer, .imageExtent = extent(size())};
  vkCmdCopyImageToBuffer(batch.commands, image(), kCopiedFrom.layout, read_back_->buffer.get(), 1,
                         &all);
  const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(batch.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &to_host, 0, nullptr, 0, nullptr);
  queue_.submit(batch);
  queue_.wait_until_idle();
  return {size(), {read_back_->data, read_back_->data + bytes}};
}

}  // namespace framelane::render::vulkan
