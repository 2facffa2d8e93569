#include "framelane/schema.h"

#include <fmt/core.h>

namespace framelane {

std::string_view to_string(Category category) {
  constexpr std::string_view kNames[] = {"source",    "sink",       "transform",
                                         "analytics", "controller", "utility"};
  return kNames[static_cast<size_t>(category)];
}

std::string_view to_string(Role role) {
  constexpr std::string_view kNames[] = {"none",      "decoder",  "encoder",
                                         "converter", "transfer", "resampler"};
  return kNames[static_cast<size_t>(role)];
}

bool ModuleSchema::runs_on(DeviceKind device) const {
  if (create_operation) return true;
  return device == DeviceKind::Cuda ? has_cuda : static_cast<bool>(create);
}

const PropertySpec* ModuleSchema::property(std::string_view property_name) const {
  for (const PropertySpec& spec : properties) {
    if (spec.name == property_name) return &spec;
  }
  return nullptr;
}

Properties ModuleSchema::complete(const Properties& given) const {
  for (const auto& [key, value] : given.values()) {
    if (property(key) == nullptr) {
      throw Error("E200", fmt::format("{} has no property '{}'", name, key),
                  fmt::format("see `framelane describe {}`", name));
    }
  }
  Properties completed;
  for (const PropertySpec& spec : properties) {
    const auto found = given.values().find(spec.name);
    const Value& value = found != given.values().end() ? found->second : spec.default_value;
    if (!std::holds_alternative<std::monostate>(value)) {
      completed.set(spec.name, spec.coerce(value));
    } else if (spec.key_class == KeyClass::Required) {
      throw Error("E205", fmt::format("{} needs '{}'", name, spec.name),
                  fmt::format("add {}=...", spec.name));
    }
  }
  return completed;
}

}  // namespace framelane
