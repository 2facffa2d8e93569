#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "modules/video/av/picture.h"
#include "modules/video/decode/decode_hooks.h"
#include "modules/video/decode/lent_surfaces.h"
#include "modules/video/decode/picture_sender.h"
#include "modules/video/decode/track_decoder.h"

namespace framelane::video {

struct DecodeSettings {
  int threads = 0;  ///< Zero for a share of the cores.
  int cores = 1;
  std::optional<int> sharers;  ///< By default, the streams that the source interleaves.
  int64_t max_pixels = 0;
  HardwareFactory hardware;  ///< Empty for software alone.
  DecodeHooks hooks;
};

/// Turns one stream's packets into numbered frames, through every change of track.
class StreamDecoder {
 public:
  StreamDecoder(DecodeSettings settings, PictureSender& sender)
      : settings_(std::move(settings)), sender_(sender) {}

  void decode(const Frame& frame, StepContext& context);
  /// Sends all that is held back.
  void flush(StepContext& context);
  /// Flushes, and fails a stream that gave nothing but errors.
  void end(StepContext& context);

 private:
  void open(std::shared_ptr<const Track> track, StepContext& context);
  TrackDecoder::Receiver receiver(StepContext& context);
  void send(ShownPicture shown, StepContext& context);
  Payload payload_of(AvFrame picture, StepContext& context);
  void check(int status, StepContext& context);
  void warn(std::string code, std::string message, StepContext& context) const;

  const DecodeSettings settings_;
  PictureSender& sender_;
  PacketAdapter adapter_;
  Rescaler rescaler_;
  std::shared_ptr<const Track> track_;
  std::optional<TrackDecoder> decoder_;  ///< Empty for a track that cannot be decoded.
  std::vector<ShownPicture> held_;       ///< Of a track that plays backwards.
  LentSurfaces surfaces_;
  FrameInfo next_;
  uint64_t pictures_ = 0;
  bool has_noted_software_ = false;
  std::string early_error_;  ///< The last one ahead of the first picture.
};

}  // namespace framelane::video
