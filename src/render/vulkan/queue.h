#pragma once

#include <array>

#include "render/upload_ring.h"
#include "render/vulkan/device.h"

namespace framelane::render::vulkan {

/// Commands that are being recorded.
struct Batch {
  VkCommandBuffer commands = nullptr;
  uint64_t fence_value = 0;  ///< The one that its completion reaches.
  VkSemaphore wait = nullptr;
  VkSemaphore signal = nullptr;
};

/// The device's one queue, with batches numbered from 1.
class Queue {
 public:
  explicit Queue(const Device& device);

  VkQueue get() const { return queue_; }

  /// Blocks while kRingSlots batches are in flight. An earlier one that was not submitted is lost.
  Batch begin();
  void submit(const Batch& batch);
  void wait(uint64_t fence_value);
  void wait_until_idle() { wait(submitted_); }

 private:
  struct Slot {
    VkCommandBuffer commands = nullptr;
    Owned<VkFence> done;
  };

  Slot& slot_of(uint64_t fence_value) { return slots_[fence_value % kRingSlots]; }

  VkDevice device_;
  VkQueue queue_ = nullptr;
  Owned<VkCommandPool> pool_;
  std::array<Slot, kRingSlots> slots_;
  uint64_t submitted_ = 0;
  uint64_t completed_ = 0;
};

}  // namespace framelane::render::vulkan
