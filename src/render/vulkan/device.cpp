#include "render/vulkan/device.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

namespace framelane::render::vulkan {
namespace {

constexpr const char* kSwapChainExtensions[] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME};
constexpr const char* kSharingExtensions[] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                                              VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};

struct Candidate {
  VkPhysicalDevice device;
  VkPhysicalDeviceProperties properties;
  uint32_t queue_family;
  bool shares_with_cuda;

  int rank() const {
    if (shares_with_cuda) return 4;
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 3;
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return 2;
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : 1;
  }
};

bool has_extensions(VkPhysicalDevice device, std::span<const char* const> names) {
  const auto offered =
      enumerate<VkExtensionProperties>("vkEnumerateDeviceExtensionProperties",
                                       vkEnumerateDeviceExtensionProperties, device, nullptr);
  return std::all_of(names.begin(), names.end(), [&](const char* name) {
    return std::any_of(offered.begin(), offered.end(), [&](const VkExtensionProperties& offer) {
      return std::strcmp(offer.extensionName, name) == 0;
    });
  });
}

std::optional<uint32_t> find_queue_family(VkPhysicalDevice device, VkSurfaceKHR surface) {
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  for (uint32_t family = 0; family < count; ++family) {
    if ((families[family].queueFlags & kNeeded) != kNeeded) continue;
    if (surface == nullptr) return family;
    VkBool32 presents = VK_FALSE;
    // A driver that fails here must not hide the next one.
    if (vkGetPhysicalDeviceSurfaceSupportKHR(device, family, surface, &presents) == VK_SUCCESS &&
        presents) {
      return family;
    }
  }
  return std::nullopt;
}

bool is_cuda_device(VkPhysicalDevice device, const CudaLink& cuda) {
  VkPhysicalDeviceIDProperties identity{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                         .pNext = &identity};
  vkGetPhysicalDeviceProperties2(device, &properties);
  return std::memcmp(identity.deviceUUID, cuda.uuid().data(), VK_UUID_SIZE) == 0;
}

Candidate choose_device(const Instance& instance, const CudaLink* cuda) {
  std::optional<Candidate> best;
  for (VkPhysicalDevice device : enumerate<VkPhysicalDevice>(
           "vkEnumeratePhysicalDevices", vkEnumeratePhysicalDevices, instance.get())) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_1) continue;
    if (instance.surface() != nullptr && !has_extensions(device, kSwapChainExtensions)) continue;
    const std::optional<uint32_t> family = find_queue_family(device, instance.surface());
    if (!family) continue;
    const Candidate candidate{device, properties, *family,
                              cuda != nullptr && is_cuda_device(device, *cuda) &&
                                  has_extensions(device, kSharingExtensions)};
    if (!best || candidate.rank() > best->rank()) best = candidate;
  }
  if (!best) {
    throw RenderError(std::string("no Vulkan 1.1 device can draw") +
                      (instance.surface() != nullptr ? " in this window" : "") +
                      "; install your GPU's Vulkan driver, or mesa-vulkan-drivers");
  }
  return *best;
}

Owned<VkDevice> make_device(const Candidate& chosen, bool presents) {
  std::vector<const char*> extensions;
  if (presents) extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  if (chosen.shares_with_cuda) {
    for (const char* name : kSharingExtensions) extensions.push_back(name);
  }
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = chosen.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = nullptr;
  check(vkCreateDevice(chosen.device, &info, nullptr, &device), "vkCreateDevice");
  return {device, [](VkDevice owned) { vkDestroyDevice(owned, nullptr); }};
}

template <class Info>
int get_fd(VkDevice device, const char* call, const Info& info) {
  using Function = VkResult (*)(VkDevice, const Info*, int*);
  int fd = -1;
  check(reinterpret_cast<Function>(vkGetDeviceProcAddr(device, call))(device, &info, &fd), call);
  return fd;
}

}  // namespace

Device::Device(const Instance& instance, bool with_cuda) {
  try {
    if (with_cuda) cuda_ = open_cuda_link();
  } catch (const RenderError& error) {
    why_no_cuda_ = error.what();
  }
  const Candidate chosen = choose_device(instance, cuda_.get());
  physical_ = chosen.device;
  queue_family_ = chosen.queue_family;
  name_ = chosen.properties.deviceName;
  max_side_ = static_cast<int>(chosen.properties.limits.maxImageDimension2D);
  if (cuda_ && !chosen.shares_with_cuda) {
    cuda_.reset();
    why_no_cuda_ = "Vulkan draws on " + name_ +
                   ", which is not the current CUDA device or cannot export memory and semaphores";
  }
  device_ = make_device(chosen, instance.surface() != nullptr);
}

Owned<VkDeviceMemory> Device::allocate(const VkMemoryRequirements& needs,
                                       VkMemoryPropertyFlags required,
                                       VkMemoryPropertyFlags preferred, const void* next) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (const VkMemoryPropertyFlags wanted : {required | preferred, required}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((needs.memoryTypeBits >> type & 1) == 0) continue;
      if ((memory.memoryTypes[type].propertyFlags & wanted) != wanted) continue;
      const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                      .pNext = next,
                                      .allocationSize = needs.size,
                                      .memoryTypeIndex = type};
      ++allocations_;
      return create(get(), info, "vkAllocateMemory", vkAllocateMemory, vkFreeMemory);
    }
  }
  throw RenderError(name_ + " has no memory with the Vulkan flags " + std::to_string(required));
}

Owned<VkSemaphore> Device::make_semaphore(bool exportable) const {
  const VkExportSemaphoreCreateInfo exported{
      .sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
      .handleTypes = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                   .pNext = exportable ? &exported : nullptr};
  return FRAMELANE_VK_CREATE(Semaphore, get(), info);
}

int Device::export_fd(VkDeviceMemory memory) const {
  return get_fd(get(), "vkGetMemoryFdKHR",
                VkMemoryGetFdInfoKHR{.sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR,
                                     .memory = memory,
                                     .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT});
}

int Device::export_fd(VkSemaphore semaphore) const {
  return get_fd(
      get(), "vkGetSemaphoreFdKHR",
      VkSemaphoreGetFdInfoKHR{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR,
                              .semaphore = semaphore,
                              .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT});
}

}  // namespace framelane::render::vulkan
