#include "modules/track/tracker/frame_clock.h"

#include <algorithm>
#include <cmath>

#include "modules/track/tracker/kernel/settings.h"

namespace framelane::track {

FrameClock::Tick FrameClock::tick(const FrameInfo& info) {
  constexpr double kMostRate = 1000;
  constexpr double kRounding = 0.25;  // Less than a half, so that jitter is seldom a dropped frame.
  Tick tick{kUsualRate,
            static_cast<double>(info.index > last_index_ ? info.index - last_index_ : 1)};
  if (info.duration_ns > 0) {
    const bool has_last = timed_frames_ > 0;
    tick.rate = std::min(1e9 / static_cast<double>(usual_duration_ns(info.duration_ns)), kMostRate);
    const double seconds =
        std::abs(static_cast<double>(info.timestamp_ns) - static_cast<double>(last_timestamp_ns_)) /
        1e9;
    if (has_last)
      tick.elapsed = std::max(tick.elapsed, std::floor(seconds * tick.rate + kRounding));
    last_timestamp_ns_ = info.timestamp_ns;
  }
  last_index_ = info.index;
  return tick;
}

int64_t FrameClock::usual_duration_ns(int64_t newest) {
  if (timed_frames_ == 0) durations_ns_.fill(newest);
  durations_ns_[timed_frames_++ % durations_ns_.size()] = newest;
  auto sorted = durations_ns_;
  std::ranges::sort(sorted);
  return sorted[sorted.size() / 2];
}

}  // namespace framelane::track
