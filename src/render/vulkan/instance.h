#pragma once

#include "render/vulkan/handle.h"
#include "render/vulkan/vulkan_options.h"

namespace framelane::render::vulkan {

/// The Vulkan instance, with the validation layers and the window's surface if they were asked for.
class Instance {
 public:
  explicit Instance(const VulkanOptions& options);
  Instance(const Instance&) = delete;

  VkInstance get() const { return instance_.get(); }
  /// Null for an offscreen target.
  VkSurfaceKHR surface() const { return surface_.get(); }

 private:
  std::function<void(const std::string&)> on_validation_message_;
  Owned<VkInstance> instance_;
  Owned<VkDebugUtilsMessengerEXT> messenger_;
  Owned<VkSurfaceKHR> surface_;
};

}  // namespace framelane::render::vulkan
