#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace framelane {

/// Such as `2:05` or `1:02:05`.
inline std::string clock_text(int64_t seconds) {
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace framelane
