#pragma once

// What the JSON form, the one-line form and overrides have in common.

#include <string>
#include <string_view>

#include "framelane/graph.h"

namespace framelane {

struct Endpoint {
  std::string id;
  std::string pin;
};

/// Splits `id` or `id.pin` at the first dot.
Endpoint parse_endpoint(std::string_view text);

/// Whether `key=value` places a module. With an absolute path, `device` is a property like any
/// other.
bool is_placement(std::string_view key, std::string_view value);

/// Pins `module` to `cpu` or `cuda`, or frees it for `auto`. Any other name is reported.
void set_device(GraphModule& module, std::string_view name, const Location& location,
                Diagnostics& diagnostics);

/// Warning W201, for an array whose `first` element is used. That is unset for an empty one.
Diagnostic array_for_one_value(std::string_view name, const Value& first, const Location& location);

/// `modules.ID`, for Location::path. A very long id is shortened.
std::string module_path(std::string_view id);
/// `modules.ID.props.NAME`.
std::string property_path(std::string_view id, std::string_view name);

}  // namespace framelane
