#pragma once

#include <optional>

#include "modules/video/av/bitstream_filter.h"
#include "modules/video/write/container.h"
#include "modules/video/write/sound_transcoder.h"

namespace framelane::video {

/// Turns one track's sound into packets that a container holds: the same ones where it can.
class SoundFitter {
 public:
  /// `first` is null while the track has sent nothing. Throws Error if there is no way.
  SoundFitter(std::shared_ptr<const Track> track, const Packet* first, const Container& container);

  /// For the container's header.
  const AVCodecParameters& parameters() const { return *parameters_; }
  bool transcodes() const { return transcoder_.has_value(); }
  /// Whether the packets of `track` can follow those before them.
  bool takes(const Track& track) const;

  /// What `packet` completes, or with null all the rest. Each has its `time_base` set.
  std::vector<AvPacket> fit(const Packet* packet);

 private:
  std::shared_ptr<const Track> track_;
  AvParameters parameters_;
  std::optional<BitstreamFilter> without_adts_;
  std::optional<SoundTranscoder> transcoder_;
};

}  // namespace framelane::video
