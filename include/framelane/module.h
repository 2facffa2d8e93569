// The one header that a module's source file needs.
#pragma once

#include <vector>

#include "framelane/registry.h"
#include "framelane/schema.h"
#include "framelane/step.h"

namespace framelane {

/// Rises whenever compiled plugins must be rebuilt. The loader refuses any other number.
inline constexpr int kPluginAbiVersion = 1;

namespace detail {

using RegisterFunction = void (*)(Registry&);

/// Hidden, so that each library has a list of its own.
__attribute__((visibility("hidden"))) inline std::vector<RegisterFunction>& registrations() {
  static std::vector<RegisterFunction> functions;
  return functions;
}

}  // namespace detail

/// Define one at namespace scope to add modules to the library that holds the source file:
///
///     const Registration kBlur([](Registry& registry) { registry.add(blur_schema()); });
class __attribute__((visibility("hidden"))) Registration {
 public:
  explicit Registration(detail::RegisterFunction function) {
    detail::registrations().push_back(function);
  }
};

}  // namespace framelane

/// A family library's entry point. Registers its modules if the versions match; returns its own.
extern "C" __attribute__((visibility("default"), used)) inline int framelane_register_family(
    int abi_version, framelane::Registry* registry) {
  if (abi_version == framelane::kPluginAbiVersion) {
    for (const auto function : framelane::detail::registrations()) function(*registry);
  }
  return framelane::kPluginAbiVersion;
}
