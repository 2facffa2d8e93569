#pragma once

#include <optional>
#include <string_view>

#include "framelane/schema.h"

namespace framelane::fuzz {

/// One whose source is linked into the program.
const ModuleSchema& linked_module(std::string_view name);

/// Completed from `NAME=VALUE` fields. Unset for a name that `schema` lacks; throws Error for a
/// bad value.
std::optional<Properties> properties_in(std::string_view text, std::string_view separator,
                                        const ModuleSchema& schema);

}  // namespace framelane::fuzz
