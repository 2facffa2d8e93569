#include "render/vulkan/swap_chain.h"

#include <algorithm>

namespace framelane::render::vulkan {
namespace {

/// A compositor may hold on to all the images of a window that is hidden.
constexpr uint64_t kAcquireNanoseconds = 250'000'000;

/// The canvas already holds sRGB values, so the format must not encode them again.
VkSurfaceFormatKHR choose_format(const Device& device, VkSurfaceKHR surface) {
  const auto offered = enumerate<VkSurfaceFormatKHR>("vkGetPhysicalDeviceSurfaceFormatsKHR",
                                                     vkGetPhysicalDeviceSurfaceFormatsKHR,
                                                     device.physical(), surface);
  for (const VkFormat wanted :
       {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_A2B10G10R10_UNORM_PACK32,
        VK_FORMAT_A2R10G10B10_UNORM_PACK32}) {
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(device.physical(), wanted, &properties);
    if ((properties.optimalTilingFeatures & VK_FORMAT_FEATURE_BLIT_DST_BIT) == 0) continue;
    for (const VkSurfaceFormatKHR& offer : offered) {
      if (offer.format == wanted && offer.colorSpace == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) {
        return offer;
      }
    }
  }
  throw RenderError("the window offers no format with 8 or 10 bits a colour");
}

VkPresentModeKHR choose_mode(const Device& device, VkSurfaceKHR surface, bool vsync) {
  if (vsync) return VK_PRESENT_MODE_FIFO_KHR;
  const auto offered = enumerate<VkPresentModeKHR>("vkGetPhysicalDeviceSurfacePresentModesKHR",
                                                   vkGetPhysicalDeviceSurfacePresentModesKHR,
                                                   device.physical(), surface);
  for (const VkPresentModeKHR mode : {VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR}) {
    if (std::find(offered.begin(), offered.end(), mode) != offered.end()) return mode;
  }
  return VK_PRESENT_MODE_FIFO_KHR;
}

VkExtent2D choose_extent(const VkSurfaceCapabilitiesKHR& surface, Size wanted) {
  const bool ours_to_choose = surface.currentExtent.width == UINT32_MAX;
  if (!ours_to_choose) return surface.currentExtent;
  const VkExtent2D &least = surface.minImageExtent, &most = surface.maxImageExtent;
  return {std::clamp<uint32_t>(wanted.width, least.width, most.width),
          std::clamp<uint32_t>(wanted.height, least.height, most.height)};
}

}  // namespace

SwapChain::SwapChain(const Device& device, Queue& queue, VkSurfaceKHR surface, bool vsync)
    : device_(device),
      queue_(queue),
      surface_(surface),
      format_(choose_format(device, surface)),
      mode_(choose_mode(device, surface, vsync)) {}

void SwapChain::present(const Canvas& canvas) {
  if (canvas.size() != built_for_) out_of_date_ = true;
  // The picture may be the last for a while, so one that met a changed window is sent again.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (out_of_date_ && !rebuild(canvas.size())) return;
    try_to_present(canvas);
    if (!out_of_date_) return;
  }
}

bool SwapChain::rebuild(Size wanted) {
  VkSurfaceCapabilitiesKHR surface;
  check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device_.physical(), surface_, &surface),
        "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
  extent_ = choose_extent(surface, wanted);
  if (extent_.width == 0 || extent_.height == 0) return false;
  if ((surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0) {
    throw RenderError("the window's images cannot be copied to");
  }

  check(vkQueueWaitIdle(queue_.get()), "vkQueueWaitIdle");
  // Retired even if making the new one fails.
  const Owned<VkSwapchainKHR> old = std::move(chain_);
  const uint32_t most_images = surface.maxImageCount == 0 ? UINT32_MAX : surface.maxImageCount;
  const VkCompositeAlphaFlagsKHR alpha = surface.supportedCompositeAlpha;
  const VkSwapchainCreateInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
      .surface = surface_,
      .minImageCount = std::clamp(3U, surface.minImageCount, most_images),
      .imageFormat = format_.format,
      .imageColorSpace = format_.colorSpace,
      .imageExtent = extent_,
      .imageArrayLayers = 1,
      .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
      .preTransform = surface.currentTransform,
      // The canvas is opaque, so any mode will do.
      .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(alpha & -alpha),
      .presentMode = mode_,
      .clipped = VK_TRUE,
      .oldSwapchain = old.get()};
  chain_ = FRAMELANE_VK_CREATE(SwapchainKHR, device_.get(), info);
  images_ = enumerate<VkImage>("vkGetSwapchainImagesKHR", vkGetSwapchainImagesKHR, device_.get(),
                               chain_.get());
  // Making them anew also drops any that a failed presentation left signalled.
  copied_.resize(images_.size());
  for (Owned<VkSemaphore>& semaphore : copied_) semaphore = device_.make_semaphore();
  built_for_ = wanted;
  out_of_date_ = false;
  return true;
}

void SwapChain::try_to_present(const Canvas& canvas) {
  Owned<VkSemaphore>& acquired = acquired_.advance([&](uint64_t value) { queue_.wait(value); });
  if (!acquired) acquired = device_.make_semaphore();
  uint32_t index = 0;
  const VkResult result = vkAcquireNextImageKHR(device_.get(), chain_.get(), kAcquireNanoseconds,
                                                acquired.get(), nullptr, &index);
  note(result, "vkAcquireNextImageKHR");
  if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return;

  Batch batch = queue_.begin();
  batch.wait = acquired.get();
  batch.signal = copied_[index].get();
  record_copy(batch.commands, canvas, images_[index]);
  queue_.submit(batch);
  acquired_.hold_until(batch.fence_value);

  VkSwapchainKHR chain = chain_.get();
  const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              .waitSemaphoreCount = 1,
                              .pWaitSemaphores = &batch.signal,
                              .swapchainCount = 1,
                              .pSwapchains = &chain,
                              .pImageIndices = &index};
  note(vkQueuePresentKHR(queue_.get(), &info), "vkQueuePresentKHR");
}

void SwapChain::record_copy(VkCommandBuffer commands, const Canvas& canvas, VkImage image) const {
  constexpr ImageUse kAcquired{VK_PIPELINE_STAGE_TRANSFER_BIT, 0, VK_IMAGE_LAYOUT_UNDEFINED};
  constexpr ImageUse kPresented{VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0,
                                VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
  const VkOffset3D corner{static_cast<int>(extent_.width), static_cast<int>(extent_.height), 1};
  const VkImageBlit all{.srcSubresource = kOnlyLayer,
                        .srcOffsets = {{}, {canvas.size().width, canvas.size().height, 1}},
                        .dstSubresource = kOnlyLayer,
                        .dstOffsets = {{}, corner}};
  barrier(commands, image, kAcquired, kCopiedTo);
  vkCmdBlitImage(commands, canvas.image(), kCopiedFrom.layout, image, kCopiedTo.layout, 1, &all,
                 VK_FILTER_NEAREST);
  barrier(commands, image, kCopiedTo, kPresented);
}

void SwapChain::note(VkResult result, const char* call) {
  if (result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR) {
    out_of_date_ = true;
  } else {
    check(result, call);
  }
}

}  // namespace framelane::render::vulkan
