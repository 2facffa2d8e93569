#pragma once

#include <array>
#include <cstdint>

#include "framelane/frame.h"

namespace framelane::track {

/// Counts a stream's time in frames of its usual length.
class FrameClock {
 public:
  struct Tick {
    double rate;     ///< Frames a second.
    double elapsed;  ///< Whole frames since the last tick, by indices or by times. At least 1.
  };

  Tick tick(const FrameInfo& info);

 private:
  /// A median, since a container books a gap as the length of the frame before it.
  int64_t usual_duration_ns(int64_t newest);

  std::array<int64_t, 5> durations_ns_{};
  uint64_t timed_frames_ = 0;
  uint64_t last_index_ = 0;
  int64_t last_timestamp_ns_ = 0;
};

}  // namespace framelane::track
