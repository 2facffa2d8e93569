#pragma once

#include "pixel_suite.h"
#include "render/vulkan/vulkan_options.h"

namespace framelane::render::test {

/// A Vulkan renderer on which any message from the validation layers fails the test.
inline std::unique_ptr<IVideoRenderer> make_validated_renderer(VulkanOptions options) {
  options.on_validation_message = [](const std::string& message) { ADD_FAILURE() << message; };
  return make_vulkan_renderer(options);
}

}  // namespace framelane::render::test
