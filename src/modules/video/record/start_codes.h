#pragma once

#include <optional>

#include "modules/video/av/bitstream_filter.h"
#include "modules/video/read/track_description.h"

namespace framelane::video {

/// Turns H.264 to Annex B, in which a packet's bytes mean something without their container.
class StartCodes {
 public:
  /// A damaged packet is left as it is, for a decoder to complain of.
  void convert(Packet& packet) {
    if (packet.track != given_) {
      given_ = packet.track;
      filter_.emplace("h264_mp4toannexb", *given_->parameters);
      sent_ = with_parameters(*given_, copy_of(filter_->output()));
    }
    if (AvPacket data = filter_->filter(*packet.data)) packet.data = std::move(data);
    packet.track = sent_;
  }

 private:
  std::shared_ptr<const Track> given_;
  std::shared_ptr<Track> sent_;
  std::optional<BitstreamFilter> filter_;
};

}  // namespace framelane::video
