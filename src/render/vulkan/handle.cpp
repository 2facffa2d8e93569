#include "render/vulkan/handle.h"

#include <string>

#include "render/video_renderer.h"

namespace framelane::render::vulkan {
namespace {

const char* meaning(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "out of device memory";
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost";
    case VK_ERROR_SURFACE_LOST_KHR:
      return "the window is gone";
    case VK_ERROR_EXTENSION_NOT_PRESENT:
      return "the driver lacks an extension";
    case VK_ERROR_LAYER_NOT_PRESENT:
      return "the validation layers are missing; install vulkan-validationlayers";
    case VK_ERROR_INCOMPATIBLE_DRIVER:
    case VK_ERROR_INITIALIZATION_FAILED:
      return "no Vulkan driver would start; install your GPU's, or mesa-vulkan-drivers";
    default:
      return "an unexpected error";
  }
}

}  // namespace

void check(VkResult result, const char* call) {
  if (result >= 0) return;
  throw RenderError(std::string(call) + " failed with VkResult " + std::to_string(result) + ": " +
                    meaning(result));
}

}  // namespace framelane::render::vulkan
