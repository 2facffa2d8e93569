#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "modules/video/av/packet.h"

namespace framelane::video {

/// Nanoseconds since 1970.
int64_t wall_clock_now();

/// Moves a live stream's packets from the sender's clock to the time since 1970. It keeps their
/// spacing, so the network's jitter does not show, and each track's decoding times always rise.
class WallClock {
 public:
  /// The next packet, of any track, starts a session, and was made at about `start_ns`.
  void restart(int64_t start_ns);
  Packet stamp(const Packet& packet, int64_t arrival_ns);

 private:
  struct Lane {
    int64_t offset_ns = 0;
    int64_t last_ns = 0;  // As the sender has it.
    int64_t last_arrival_ns = 0;
    int64_t last_dts = INT64_MIN;  // As stamped.
  };

  Lane& lane_for(const Packet& packet, int64_t time_ns, int64_t arrival_ns);
  void follow_drift(int64_t error_ns, int64_t step_ns, bool is_key);

  int64_t start_ns_ = 0;
  std::optional<int64_t> session_offset_ns_;
  int64_t drift_ns_ = 0;
  int64_t latest_ns_ = 0;  // No stamped time is later.
  std::map<const Track*, Lane> lanes_;
};

}  // namespace framelane::video
