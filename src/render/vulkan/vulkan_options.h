// How to make a renderer on Vulkan. Users of this header need none of Vulkan's.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "render/video_renderer.h"

namespace framelane::render {

/// What a window system supplies.
struct VulkanWindow {
  std::vector<std::string> instance_extensions;
  /// Gives the `VkSurfaceKHR` for a `VkInstance`. The renderer destroys it.
  std::function<uint64_t(void* instance)> create_surface;
};

struct VulkanOptions {
  Size target;
  std::optional<VulkanWindow> window;  ///< Unset for an offscreen image.
  /// Prefers the current CUDA device, and shares memory with it. Otherwise CUDA is never started.
  bool with_cuda = false;
  bool vsync = true;
  /// If set, the validation layers must be there, and this hears their warnings and errors.
  std::function<void(const std::string&)> on_validation_message;
};

/// Throws RenderError, saying what to install, if no device will do.
std::unique_ptr<IVideoRenderer> make_vulkan_renderer(const VulkanOptions& options);

}  // namespace framelane::render
