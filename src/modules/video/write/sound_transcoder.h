#pragma once

extern "C" {
#include <libswresample/swresample.h>
}

#include <optional>
#include <vector>

#include "modules/video/av/packet.h"
#include "modules/video/decode/decoder.h"

namespace framelane::video {

/// Encodes one track of sound anew, at the times that it had.
class SoundTranscoder {
 public:
  /// To FFmpeg's codec of that name. Throws Error if the decoder or the encoder does not open.
  SoundTranscoder(std::shared_ptr<const Track> track, std::string_view codec);

  const AVCodecContext& encoder() const { return *encoder_; }
  /// The packets that `packet` completes, or with null all the rest, in the encoder's time base.
  std::vector<AvPacket> transcode(const Packet* packet);

 private:
  void resample(AvFrame sound);
  void encode_ready_frames(bool to_the_end);
  void encode(const AVFrame* sound);

  std::shared_ptr<const Track> track_;
  Decoder decoder_;
  AvCodecContext encoder_;
  std::unique_ptr<SwrContext, FreeWith<swr_free>> resampler_;  // Also holds what is left over.
  std::optional<int64_t> next_time_;
  std::vector<AvPacket> done_;
};

}  // namespace framelane::video
