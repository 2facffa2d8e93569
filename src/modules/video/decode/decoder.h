#pragma once

#include <functional>
#include <memory>

#include "modules/video/av/concealment_watch.h"
#include "modules/video/av/packet.h"

namespace framelane::video {

struct DecoderOptions {
  int threads = 1;
  int64_t max_pixels = int64_t{1} << 28;
  const AVCodec* codec = nullptr;  ///< Null for the best one in software.
  /// Called before the decoder opens.
  std::function<void(AVCodecContext&)> adjust;
};

/// One track's packets to pictures in display order, with times in the track's base.
class Decoder {
 public:
  using Receiver = std::function<void(AvFrame)>;

  /// Throws Error if there is no decoder for the track.
  Decoder(const Track& track, const DecoderOptions& options);

  /// Hands over the pictures that `packet` completes. Returns FFmpeg's status, which is negative
  /// when a packet was lost; with threads that may be an earlier one.
  int decode(const AVPacket& packet, const Receiver& receive);
  /// Hands over the pictures still held, and makes ready for another key frame.
  int drain(const Receiver& receive);

 private:
  int exchange(const AVPacket* packet, const Receiver& receive);

  std::unique_ptr<ConcealmentWatch> watch_;  ///< Null where the pictures' own flags suffice.
  AvCodecContext context_;
  bool has_had_key_ = false;  ///< Since the last drain.
};

}  // namespace framelane::video
