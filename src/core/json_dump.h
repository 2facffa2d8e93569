#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace framelane {

/// Bytes that are not UTF-8, as a file's name may have, become U+FFFD.
inline std::string dump_json(const nlohmann::ordered_json& json) {
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace framelane
