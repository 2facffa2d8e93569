#include "modules/video/encode/picture_clock.h"

#include <algorithm>

namespace framelane::video {

PictureClock::PictureClock(AVRational time_base, AVRational frame_rate)
    : time_base_(time_base),
      period_(std::max<int64_t>(av_rescale_q(1, av_inv_q(frame_rate), time_base), 1)) {}

PictureClock::Slot PictureClock::place(const FrameInfo& picture, bool backwards) {
  const int64_t given = to_ticks(picture.timestamp_ns, time_base_);
  const int64_t duration = to_ticks(picture.duration_ns, time_base_);
  Slot slot{given + offset_, duration > 0 ? duration : period_};
  if (last_given_ && slot.time <= last_placed_) {
    const int64_t step_back = *last_given_ - given;
    // One late picture must not put all the later ones out of step with the sound.
    const bool is_jitter = duration > 0 && !backwards && last_placed_ - slot.time < 2 * period_;
    if (is_jitter) {
      slot.time = last_placed_ + 1;
    } else {
      slot.time = last_placed_ + (backwards && step_back > 0 ? step_back : period_);
      offset_ = slot.time - given;
    }
  }
  last_given_ = given;
  last_placed_ = slot.time;
  return slot;
}

bool TimeGrid::advance_to(int64_t time_ns) {
  constexpr int64_t kRoundingNs = 1'000'000;  // Matroska counts in milliseconds.
  if (interval_ns_ == 0) return false;
  if (!start_ns_) start_ns_ = time_ns;
  const int64_t multiple = (time_ns - *start_ns_ + kRoundingNs) / interval_ns_;
  if (multiple <= reached_) return false;
  reached_ = multiple;
  return true;
}

}  // namespace framelane::video
