#pragma once

#include <optional>
#include <set>
#include <vector>

#include "modules/video/av/packet_times.h"

namespace framelane::video {

/// Gives the packets of one stream's tracks both times and a duration. Where the times start again,
/// or leap by more than an hour, it carries on from the last ones, and keeps the tracks in step.
class TimeMender {
 public:
  /// `lane` is a small number that tells the tracks apart.
  Packet mend(const Packet& packet, size_t lane);

 private:
  /// In nanoseconds, as mended.
  struct Clock {
    std::optional<int64_t> latest;  // Of the presentation times.
    int64_t end = 0;
    int64_t offset = 0;
    int restarts = 0;
    std::multiset<int64_t> undecoded;  // Presentation times that are yet to be decoding times.
  };

  static bool follows(const Clock& clock, const Packet& packet, int64_t time);
  void restart(Clock& clock, const Packet& packet, int64_t time);
  void move_others_with(const Clock& restarted);

  std::vector<Clock> clocks_;
};

}  // namespace framelane::video
