// Module schemas as `list-modules` and `describe` show them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "framelane/module_query.h"

namespace framelane::cli {

using Schemas = std::vector<const ModuleSchema*>;

/// By name. Families that cannot load are logged and left out.
Schemas available_modules(const ModuleQuery& query = {});
/// Null if there is no such type, or its family cannot load.
const ModuleSchema* find_schema(std::string_view type);

/// The devices that the module runs on, such as `cpu`.
std::vector<std::string> device_names(const ModuleSchema& schema);
/// Empty for an output that has its input's kinds.
std::vector<std::string> kind_names(const Pin& pin);
/// The memory types that the pin can have, on any of the module's devices.
std::vector<std::string> memory_names(const ModuleSchema& schema, const Pin& pin);

std::string description_to_json(const ModuleSchema& schema);
/// `{"modules": [...]}`, with whole descriptions or only what a list shows.
std::string modules_to_json(const Schemas& schemas, bool whole);
std::string tags_to_json(const std::set<std::string>& tags);

}  // namespace framelane::cli
