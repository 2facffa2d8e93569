#include "fuzz/linked_modules.h"

#include "framelane/module.h"
#include "fuzz/check.h"

namespace framelane::fuzz {

const ModuleSchema& linked_module(std::string_view name) {
  static Registry registry;
  if (registry.names().empty()) framelane_register_family(kPluginAbiVersion, &registry);
  return *registry.find(name);
}

std::optional<Properties> properties_in(std::string_view text, std::string_view separator,
                                        const ModuleSchema& schema) {
  Properties given;
  while (!text.empty()) {
    std::string_view value = take_field(text, separator);
    const PropertySpec* spec = schema.property(take_field(value, "="));
    if (spec == nullptr) return std::nullopt;
    given.set(spec->name, std::string(value));
  }
  return schema.complete(given);
}

}  // namespace framelane::fuzz
