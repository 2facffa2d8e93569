#pragma once

#include <cstdint>
#include <optional>

#include "framelane/frame.h"
#include "modules/video/av/library.h"

namespace framelane::video {

/// Lays a stream's pictures out at rising times: their own, for as long as those rise.
class PictureClock {
 public:
  /// In ticks of the time base.
  struct Slot {
    int64_t time = 0;
    int64_t duration = 0;
  };

  PictureClock(AVRational time_base, AVRational frame_rate);

  /// Pictures that are played `backwards` keep their distances.
  Slot place(const FrameInfo& picture, bool backwards);

 private:
  const AVRational time_base_;
  const int64_t period_;
  std::optional<int64_t> last_given_;
  int64_t last_placed_ = 0;
  int64_t offset_ = 0;
};

/// The multiples of an interval, counted from the first time that it is shown.
class TimeGrid {
 public:
  /// With zero, no time is ever due.
  explicit TimeGrid(int64_t interval_ns) : interval_ns_(interval_ns) {}

  /// Whether `time_ns` has reached a multiple that no time before it had.
  bool advance_to(int64_t time_ns);

 private:
  const int64_t interval_ns_;
  std::optional<int64_t> start_ns_;
  int64_t reached_ = 0;
};

}  // namespace framelane::video
