#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace framelane {

/// `bytes` as UTF-8 with no byte-order mark. UTF-16 is recognised with or without one, and gives
/// nothing if it is damaged.
std::optional<std::string> to_utf8(std::string_view bytes);

}  // namespace framelane
