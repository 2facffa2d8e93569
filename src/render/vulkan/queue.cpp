#include "render/vulkan/queue.h"

#include <algorithm>

namespace framelane::render::vulkan {
namespace {

/// A CUDA stream that has failed never signals the semaphore that a batch waits for.
constexpr uint64_t kPatienceSeconds = 60;

}  // namespace

Queue::Queue(const Device& device) : device_(device.get()) {
  vkGetDeviceQueue(device_, device.queue_family(), 0, &queue_);
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = device.queue_family()};
  pool_ = FRAMELANE_VK_CREATE(CommandPool, device_, pool);
  const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_.get(),
                                           .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           .commandBufferCount = 1};
  const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  for (Slot& slot : slots_) {
    check(vkAllocateCommandBuffers(device_, &buffer, &slot.commands), "vkAllocateCommandBuffers");
    slot.done = FRAMELANE_VK_CREATE(Fence, device_, fence);
  }
}

Batch Queue::begin() {
  const uint64_t fence_value = submitted_ + 1;
  if (fence_value > kRingSlots) wait(fence_value - kRingSlots);
  VkCommandBuffer commands = slot_of(fence_value).commands;
  check(vkResetCommandBuffer(commands, 0), "vkResetCommandBuffer");
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vkBeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
  return {commands, fence_value};
}

void Queue::submit(const Batch& batch) {
  check(vkEndCommandBuffer(batch.commands), "vkEndCommandBuffer");
  const VkPipelineStageFlags waiting_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .waitSemaphoreCount = batch.wait != nullptr,
                          .pWaitSemaphores = &batch.wait,
                          .pWaitDstStageMask = &waiting_stages,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &batch.commands,
                          .signalSemaphoreCount = batch.signal != nullptr,
                          .pSignalSemaphores = &batch.signal};
  VkFence done = slot_of(batch.fence_value).done.get();
  check(vkResetFences(device_, 1, &done), "vkResetFences");
  check(vkQueueSubmit(queue_, 1, &info, done), "vkQueueSubmit");
  submitted_ = batch.fence_value;
}

void Queue::wait(uint64_t fence_value) {
  while (completed_ < std::min(fence_value, submitted_)) {
    VkFence done = slot_of(completed_ + 1).done.get();
    const VkResult result =
        vkWaitForFences(device_, 1, &done, VK_TRUE, kPatienceSeconds * 1'000'000'000);
    check(result, "vkWaitForFences");
    if (result == VK_TIMEOUT) {
      throw RenderError("vkWaitForFences: a frame was not drawn within " +
                        std::to_string(kPatienceSeconds) +
                        " s; the device or its CUDA stream is stuck");
    }
    ++completed_;
  }
}

}  // namespace framelane::render::vulkan
