#include "render/vulkan/resources.h"

namespace framelane::render::vulkan {
namespace {

VkFormat format_of(int channels) {
  if (channels == 1) return VK_FORMAT_R8_UNORM;
  return channels == 2 ? VK_FORMAT_R8G8_UNORM : VK_FORMAT_R8G8B8A8_UNORM;
}

}  // namespace

Image::Image(Device& device, PlaneShape shape, VkImageUsageFlags usage, bool exportable)
    : shape(shape) {
  const VkExternalMemoryImageCreateInfo external{
      .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
      .handleTypes = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .pNext = exportable ? &external : nullptr,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format_of(shape.channels),
                               .extent = extent(shape.size),
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .tiling = VK_IMAGE_TILING_OPTIMAL,
                               .usage = usage};
  image = FRAMELANE_VK_CREATE(Image, device.get(), info);

  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device.get(), get(), &needs);
  memory_bytes = needs.size;
  const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                            .handleTypes = external.handleTypes};
  const VkMemoryDedicatedAllocateInfo dedicated{
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
      .pNext = exportable ? &exported : nullptr,
      .image = get()};
  memory = device.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &dedicated);
  check(vkBindImageMemory(device.get(), get(), memory.get(), 0), "vkBindImageMemory");

  const VkImageViewCreateInfo whole{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                    .image = get(),
                                    .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                    .format = info.format,
                                    .subresourceRange = kWholeImage};
  view = FRAMELANE_VK_CREATE(ImageView, device.get(), whole);
}

MappedBuffer::MappedBuffer(Device& device, size_t bytes, VkBufferUsageFlags usage) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes, .usage = usage};
  buffer = FRAMELANE_VK_CREATE(Buffer, device.get(), info);
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device.get(), buffer.get(), &needs);
  memory = device.allocate(
      needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
      VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  check(vkBindBufferMemory(device.get(), buffer.get(), memory.get(), 0), "vkBindBufferMemory");
  void* mapped = nullptr;
  check(vkMapMemory(device.get(), memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  data = static_cast<uint8_t*>(mapped);
}

void barrier(VkCommandBuffer commands, VkImage image, const ImageUse& before,
             const ImageUse& after) {
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = before.access,
                                    .dstAccessMask = after.access,
                                    .oldLayout = before.layout,
                                    .newLayout = after.layout,
                                    .srcQueueFamilyIndex = before.queue_family,
                                    .dstQueueFamilyIndex = after.queue_family,
                                    .image = image,
                                    .subresourceRange = kWholeImage};
  vkCmdPipelineBarrier(commands, before.stages, after.stages, 0, 0, nullptr, 0, nullptr, 1,
                       &change);
}

}  // namespace framelane::render::vulkan
