// Images, buffers and the barriers between their uses.
#pragma once

#include "render/frame_shape.h"
#include "render/vulkan/device.h"

namespace framelane::render::vulkan {

inline constexpr VkImageSubresourceRange kWholeImage{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
inline constexpr VkImageSubresourceLayers kOnlyLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

inline VkExtent3D extent(Size size) {
  return {static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.height), 1};
}

/// One, two or four 8-bit channels, in a dedicated allocation.
struct Image {
  Image(Device& device, PlaneShape shape, VkImageUsageFlags usage, bool exportable = false);

  VkImage get() const { return image.get(); }

  PlaneShape shape;
  VkDeviceSize memory_bytes = 0;
  Owned<VkDeviceMemory> memory;
  Owned<VkImage> image;
  Owned<VkImageView> view;
};

/// In coherent host memory, and mapped for as long as it lives.
struct MappedBuffer {
  MappedBuffer(Device& device, size_t bytes, VkBufferUsageFlags usage);

  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  uint8_t* data = nullptr;
};

/// One side of a barrier.
struct ImageUse {
  VkPipelineStageFlags stages;
  VkAccessFlags access;
  VkImageLayout layout;
  uint32_t queue_family = VK_QUEUE_FAMILY_IGNORED;
};

/// Contents that need not be kept, and that no work in flight uses.
inline constexpr ImageUse kUnused{VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, 0, VK_IMAGE_LAYOUT_UNDEFINED};
inline constexpr ImageUse kCopiedTo{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT,
                                    VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
inline constexpr ImageUse kCopiedFrom{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT,
                                      VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};

void barrier(VkCommandBuffer commands, VkImage image, const ImageUse& before,
             const ImageUse& after);

}  // namespace framelane::render::vulkan
