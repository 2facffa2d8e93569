#pragma once

#include <string_view>

#include "framelane/shard.h"

namespace framelane::cli {

/// Reads `I/N`. Throws std::invalid_argument, with a message for the user.
Shard parse_shard(std::string_view text);

}  // namespace framelane::cli
