#pragma once

#include "modules/video/av/packet.h"
#include "modules/video/av/picture_parser.h"
#include "modules/video/read/display_order.h"

namespace framelane::video {

/// Gives presentation times to H.264 and HEVC that have none, as in a raw stream or in AVI, by the
/// order counts in the pictures' headers.
class OrderTimer {
 public:
  /// Looks `depth` pictures ahead.
  OrderTimer(const Track& video, size_t depth);

  /// A picture has a duration.
  void push(AvPacket packet, bool is_picture);
  /// No more will be pushed.
  void finish() { order_.settle(); }
  /// Null while it needs more.
  AvPacket pop();

 private:
  PictureParser parser_;
  DisplayOrder<AvPacket> order_;
  int delay_;
  int highest_count_ = INT32_MIN;
  int64_t next_time_ = 0;
  /// The picture of each rank is shown at the time that the packet of that number had.
  std::map<int64_t, int64_t> times_;
  int64_t pictures_ = 0;
};

}  // namespace framelane::video
