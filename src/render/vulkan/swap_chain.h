#pragma once

#include "render/vulkan/canvas.h"

namespace framelane::render::vulkan {

/// Shows a canvas in a window, and makes its images anew whenever they no longer fit.
class SwapChain {
 public:
  SwapChain(const Device& device, Queue& queue, VkSurfaceKHR surface, bool vsync);

  /// Does nothing while the window has no area or yields no image. Until the canvas is resized to
  /// match the window, it is stretched.
  void present(const Canvas& canvas);

 private:
  /// False if the window has no area.
  bool rebuild(Size wanted);
  void try_to_present(const Canvas& canvas);
  void record_copy(VkCommandBuffer commands, const Canvas& canvas, VkImage image) const;
  /// Notes whether the images are out of date, and throws on other errors.
  void note(VkResult result, const char* call);

  const Device& device_;
  Queue& queue_;
  VkSurfaceKHR surface_;
  VkSurfaceFormatKHR format_;
  VkPresentModeKHR mode_;
  UploadRing<Owned<VkSemaphore>> acquired_;
  std::vector<Owned<VkSemaphore>> copied_;  ///< One for each image.
  Owned<VkSwapchainKHR> chain_;
  std::vector<VkImage> images_;
  VkExtent2D extent_{};
  Size built_for_;
  bool out_of_date_ = true;
};

}  // namespace framelane::render::vulkan
