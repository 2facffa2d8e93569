#pragma once

#include <cstdint>
#include <optional>

#include "modules/video/av/packet.h"

namespace framelane::video {

/// After a loss, turns away the video packets that depend on what was lost.
class KeyFrameGate {
 public:
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }

  /// Takes a stream's video packets in decoding order.
  bool admits(const Packet& packet) {
    const int64_t shown_at = to_nanoseconds(packet.data->pts, packet.track->time_base);
    if (packet.is_key()) {
      opened_at_ = is_closed_ ? std::optional(shown_at) : std::nullopt;
      is_closed_ = false;
      return true;
    }
    // In an open group, pictures shown ahead of the key frame refer to the group before.
    if (is_closed_ || (opened_at_ && shown_at < *opened_at_)) return false;
    opened_at_.reset();
    return true;
  }

 private:
  bool is_closed_ = false;
  std::optional<int64_t> opened_at_;
};

}  // namespace framelane::video
