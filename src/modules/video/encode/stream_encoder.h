#pragma once

#include <map>
#include <optional>

#include "modules/video/av/nal_units.h"
#include "modules/video/av/packet.h"
#include "modules/video/encode/encoder.h"
#include "modules/video/encode/picture_clock.h"

namespace framelane::video {

/// Turns one stream's pictures, which all have one format, into frames of packets.
class StreamEncoder {
 public:
  /// `settings` must outlive it. `feed` is null for pictures on the host.
  StreamEncoder(const EncodeSettings& settings, const FrameData& first, int cores,
                std::unique_ptr<DeviceFeed> feed);

  const StreamShape& shape() const { return shape_; }
  /// Nothing else may be called unless an encoder has opened.
  Choice open();
  /// These throw Error, which ends the stream.
  void encode(const FrameData& frame, StepContext& context);
  /// Sends all that is held, and makes the next packet a key frame.
  void flush(StepContext& context);

 private:
  struct Held {
    int64_t duration = 0;
    std::shared_ptr<const Source> source;
  };

  void make_track(const VideoOrigin* origin);
  void send(AvPacket packet, StepContext& context);

  const EncodeSettings& settings_;
  const StreamShape shape_;
  const std::unique_ptr<DeviceFeed> feed_;
  Candidate candidate_;
  std::optional<Encoder> encoder_;
  PictureClock clock_;
  TimeGrid key_frames_;
  HeaderRepeater headers_;
  std::shared_ptr<const Track> track_;
  FrameInfo next_;
  bool needs_key_frame_ = false;
  /// Some encoders overflow on wall-clock times, so they count from here.
  std::optional<int64_t> first_time_;
  std::map<int64_t, Held> held_;  // The pictures in the encoder, by their times.
};

}  // namespace framelane::video
