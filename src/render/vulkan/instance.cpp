#include "render/vulkan/instance.h"

namespace framelane::render::vulkan {
namespace {

VkBool32 pass_on(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                 const VkDebugUtilsMessengerCallbackDataEXT* message, void* listener) {
  (*static_cast<decltype(VulkanOptions::on_validation_message)*>(listener))(message->pMessage);
  return VK_FALSE;
}

Owned<VkInstance> make_instance(const VulkanOptions& options) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "Framelane",
                                      .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  std::vector<const char*> extensions;
  if (options.window) {
    for (const std::string& name : options.window->instance_extensions) {
      extensions.push_back(name.c_str());
    }
  }
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                         .enabledValidationFeatureCount = 1,
                                         .pEnabledValidationFeatures = &synchronization};
  if (options.on_validation_message) {
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();
  VkInstance instance = nullptr;
  check(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
  return {instance, [](VkInstance owned) { vkDestroyInstance(owned, nullptr); }};
}

Owned<VkDebugUtilsMessengerEXT> make_messenger(VkInstance instance, void* listener) {
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = pass_on,
      .pUserData = listener};
  const char* const call = "vkCreateDebugUtilsMessengerEXT";
  return create(
      instance, info, call,
      reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(instance, call)),
      reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
          vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT")));
}

}  // namespace

Instance::Instance(const VulkanOptions& options)
    : on_validation_message_(options.on_validation_message), instance_(make_instance(options)) {
  if (on_validation_message_) messenger_ = make_messenger(get(), &on_validation_message_);
  if (options.window) {
    auto* const surface = reinterpret_cast<VkSurfaceKHR>(options.window->create_surface(get()));
    if (surface == nullptr) throw RenderError("the window system gave no Vulkan surface");
    surface_ = own(get(), surface, vkDestroySurfaceKHR);
  }
}

}  // namespace framelane::render::vulkan
