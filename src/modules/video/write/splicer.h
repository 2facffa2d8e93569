#pragma once

#include <optional>

#include "modules/video/av/packet.h"

namespace framelane::video {

/// Lets one decoder play a copy straight through a jump. The key frame after it may be of an open
/// group, which goes on from pictures that the copy lacks.
class Splicer {
 public:
  /// Takes the packets of video. Nothing for a picture that can no longer be decoded.
  std::optional<Packet> splice(const Packet& picture);

 private:
  std::optional<int64_t> key_time_;  ///< Of the latest key frame, if that followed a jump.
};

}  // namespace framelane::video
