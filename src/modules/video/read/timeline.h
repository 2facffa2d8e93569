#pragma once

#include <map>
#include <optional>

#include "modules/video/av/packet.h"

namespace framelane::video {

/// Fills in the times that packets lack, and closes the jumps of a clock that is set anew.
class Timeline {
 public:
  explicit Timeline(bool closes_jumps) : closes_jumps_(closes_jumps) {}

  /// Throws Error for a time that is centuries away.
  void place(AVPacket& packet, const Track& track);

 private:
  /// One track's past, in its time base.
  struct Lane {
    std::optional<int64_t> last_dts;
    int64_t next_dts = 0;
    int64_t end = 0;
    int64_t offset = 0;
  };

  void close_jump(const AVPacket& packet, AVRational time_base, Lane& lane);

  bool closes_jumps_;
  std::map<int, Lane> lanes_;
  int64_t end_ns_ = INT64_MIN;
  int64_t newest_offset_ns_ = 0;
};

}  // namespace framelane::video
