#pragma once

#include <cstdint>
#include <string_view>

namespace framelane::video {

/// The nanoseconds of `90.5`, `1:30.5` or `0:01:30.5`. Throws Error, which names the `property`.
int64_t parse_clock_time(std::string_view text, std::string_view property);

}  // namespace framelane::video
