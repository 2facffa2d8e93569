#pragma once

#include <string>
#include <string_view>

namespace framelane::planner {

/// An inserted step is shown by the start of its id: `[H2D]` for `_bridge_H2D_a_b`.
inline std::string inserted_label(std::string_view id) {
  for (const std::string_view prefix : {"_bridge", "_"}) {
    if (id.starts_with(prefix)) id.remove_prefix(prefix.size());
  }
  return "[" + std::string(id.substr(0, id.find('_'))) + "]";
}

}  // namespace framelane::planner
