#include "graph/syntax.h"

#include "core/text.h"
#include "graph/text.h"

namespace framelane {

Endpoint parse_endpoint(std::string_view text) {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) return {std::string(text), {}};
  return {std::string(text.substr(0, dot)), std::string(text.substr(dot + 1))};
}

bool is_placement(std::string_view key, std::string_view value) {
  return key == "device" && !value.starts_with('/');
}

void set_device(GraphModule& module, std::string_view name, const Location& location,
                Diagnostics& diagnostics) {
  const std::string lower = lower_case(name);
  if (lower == "cpu") {
    module.device = DeviceKind::Cpu;
  } else if (lower == "cuda") {
    module.device = DeviceKind::Cuda;
  } else if (lower == "auto") {
    module.device.reset();
  } else {
    diagnostics.push_back({Severity::Error, "E017", location, "unknown device " + quote(name),
                           "Use cpu, cuda or auto."});
  }
}

Diagnostic array_for_one_value(std::string_view name, const Value& first,
                               const Location& location) {
  const bool is_empty = std::holds_alternative<std::monostate>(first);
  return {Severity::Warning, "W201", location,
          quote(name) + (is_empty ? " is an empty array, which is ignored"
                                  : " is an array, of which only the first element is used"),
          "Give one value. Where a list of words is meant, join them with commas."};
}

std::string module_path(std::string_view id) {
  constexpr size_t kLongestId = 256;
  return "modules." + std::string(id.substr(0, kLongestId));
}

std::string property_path(std::string_view id, std::string_view name) {
  return module_path(id) + ".props." + std::string(name);
}

}  // namespace framelane
