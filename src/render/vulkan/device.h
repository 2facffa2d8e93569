#pragma once

#include <string>

#include "render/vulkan/cuda_link.h"
#include "render/vulkan/instance.h"

namespace framelane::render::vulkan {

/// The best device that can draw to the instance's surface, and the CUDA device that it also is.
class Device {
 public:
  Device(const Instance& instance, bool with_cuda);

  VkDevice get() const { return device_.get(); }
  VkPhysicalDevice physical() const { return physical_; }
  /// Of a queue that computes, blits and presents.
  uint32_t queue_family() const { return queue_family_; }
  const std::string& name() const { return name_; }
  int max_side() const { return max_side_; }

  /// Null unless memory can be shared with CUDA.
  CudaLink* cuda() const { return cuda_.get(); }
  const std::string& why_no_cuda() const { return why_no_cuda_; }

  /// `next` extends the VkMemoryAllocateInfo.
  Owned<VkDeviceMemory> allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags required,
                                 VkMemoryPropertyFlags preferred, const void* next = nullptr);
  uint64_t allocations() const { return allocations_; }

  Owned<VkSemaphore> make_semaphore(bool exportable = false) const;
  /// The caller owns the file descriptor.
  int export_fd(VkDeviceMemory memory) const;
  int export_fd(VkSemaphore semaphore) const;

 private:
  std::unique_ptr<CudaLink> cuda_;
  std::string why_no_cuda_ = "the renderer was made without with_cuda";
  VkPhysicalDevice physical_ = nullptr;
  uint32_t queue_family_ = 0;
  std::string name_;
  int max_side_ = 0;
  Owned<VkDevice> device_;
  uint64_t allocations_ = 0;
};

}  // namespace framelane::render::vulkan
