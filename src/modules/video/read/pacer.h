#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

namespace framelane::video {

/// Says when to send each picture of a stream that plays in real time.
class Pacer {
 public:
  using Clock = std::chrono::steady_clock;

  /// The first time that is asked about is due at once. Give decoding times, which only rise.
  Clock::time_point due(int64_t time_ns) {
    const std::chrono::nanoseconds time(time_ns);
    if (!zero_) zero_ = Clock::now() - time;
    return *zero_ + time;
  }

  /// For a jump, such as a seek.
  void restart() { zero_.reset(); }

  /// Sleeps until `due`, but only so long that a stop or a command is not kept waiting.
  static void nap_towards(Clock::time_point due) {
    std::this_thread::sleep_until(std::min(due, Clock::now() + std::chrono::milliseconds(20)));
  }

 private:
  std::optional<Clock::time_point> zero_;
};

}  // namespace framelane::video
