#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace framelane::video {

/// Turns a driver's steady times into times since 1970, in whole microseconds that always rise.
class CaptureClock {
 public:
  using Nanoseconds = std::chrono::nanoseconds;

  struct Now {
    Nanoseconds steady;
    Nanoseconds wall;
  };

  static Now now() {
    return {std::chrono::steady_clock::now().time_since_epoch(),
            std::chrono::system_clock::now().time_since_epoch()};
  }

  /// A frame with no time of its own, or an absurd one, was taken `now`.
  int64_t wall_time_ns(std::optional<Nanoseconds> taken, const Now& now) {
    // One offset keeps the intervals exact. It follows the wall clock only when that leaps ahead,
    // as after a suspension or when a machine first learns the date.
    if (!offset_ || now.wall - now.steady - *offset_ > kLeap) offset_ = now.wall - now.steady;
    const bool is_sane = taken && std::chrono::abs(now.steady - *taken) < kLongestDelay;
    const Nanoseconds wall = (is_sane ? *taken : now.steady) + *offset_;
    last_ = std::max(std::chrono::floor<Microseconds>(wall), last_ + Microseconds(1));
    return Nanoseconds(last_).count();
  }

 private:
  using Microseconds = std::chrono::microseconds;

  static constexpr std::chrono::seconds kLeap{1};
  static constexpr std::chrono::seconds kLongestDelay{60};

  std::optional<Nanoseconds> offset_;
  Microseconds last_{0};
};

}  // namespace framelane::video
