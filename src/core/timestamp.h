#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace framelane {

/// Rounds a time that is not negative. It stops near the latest that FrameInfo can hold, which a
/// long stream at a very low rate reaches.
inline int64_t nearest_timestamp(double nanoseconds) {
  constexpr double kLatest = 9e18;
  return std::llround(std::min(nanoseconds, kLatest));
}

}  // namespace framelane
