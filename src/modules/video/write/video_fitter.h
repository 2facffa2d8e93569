#pragma once

#include <optional>

#include "modules/video/av/nal_units.h"
#include "modules/video/av/packet.h"
#include "modules/video/write/container.h"

namespace framelane::video {

/// What a container's header must say of the video that starts at `key`, learnt from the packet
/// where its track is silent or out of date. Null if the video cannot start there.
AvParameters describe_video(const Packet& key);

/// Whether the key frame `key` is known to have another size than `parameters`.
bool changes_size(const Packet& key, const AVCodecParameters& parameters);

/// Frames one codec's packets as a container wants them. They keep their bytes where they can.
/// When their headers change, the new ones go into the key frames.
class VideoFitter {
 public:
  /// `parameters` are describe_video()'s of a packet of `track`. Throws Error.
  VideoFitter(AvParameters parameters, std::shared_ptr<const Track> track,
              const Container& container);

  /// For the container's header.
  const AVCodecParameters& parameters() const { return *parameters_; }
  /// Null for a packet that is damaged. Throws Error.
  AvPacket fit(const Packet& packet);

 private:
  void take_input(const AVCodecParameters& input);

  AvParameters parameters_;
  std::shared_ptr<const Track> track_;
  const bool needs_start_codes_;
  bool headers_changed_ = false;
  std::optional<BitstreamFilter> to_start_codes_;
  HeaderRepeater headers_;
};

}  // namespace framelane::video
