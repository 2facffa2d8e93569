// Checking Vulkan's results and owning its objects.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

namespace framelane::render::vulkan {

/// Throws RenderError, naming `call`, if `result` is an error.
void check(VkResult result, const char* call);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

/// `parent` is the device or instance, which must outlive the object.
template <class Parent, class Handle>
Owned<Handle> own(Parent parent, Handle handle,
                  void (*destroy)(Parent, Handle, const VkAllocationCallbacks*)) {
  return {handle, [=](Handle owned) { destroy(parent, owned, nullptr); }};
}

template <class Parent, class Info, class Handle>
Owned<Handle> create(Parent parent, const Info& info, const char* call,
                     VkResult (*make)(Parent, const Info*, const VkAllocationCallbacks*, Handle*),
                     void (*destroy)(Parent, Handle, const VkAllocationCallbacks*)) {
  Handle handle = nullptr;
  check(make(parent, &info, nullptr, &handle), call);
  return own(parent, handle, destroy);
}

/// Calls vkCreateKIND, and gives an owner that calls vkDestroyKIND.
#define FRAMELANE_VK_CREATE(KIND, parent, info) \
  create(parent, info, "vkCreate" #KIND, vkCreate##KIND, vkDestroy##KIND)

/// For the calls that are asked first for a count and then for the items.
template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(const char* call, Function function, Arguments... arguments) {
  uint32_t count = 0;
  check(function(arguments..., &count, nullptr), call);
  std::vector<Item> items(count);
  check(function(arguments..., &count, items.data()), call);
  items.resize(count);
  return items;
}

}  // namespace framelane::render::vulkan
