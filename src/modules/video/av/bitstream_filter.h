// Copying and rewriting FFmpeg's packets and their parameters.
#pragma once

extern "C" {
#include <libavcodec/bsf.h>
}

#include <span>

#include "modules/video/av/library.h"

namespace framelane::video {

using Bytes = std::span<const uint8_t>;

inline Bytes bytes_of(const AVPacket& packet) {
  return {packet.data, static_cast<size_t>(packet.size)};
}
inline Bytes headers_of(const AVCodecParameters& parameters) {
  return {parameters.extradata, static_cast<size_t>(parameters.extradata_size)};
}
/// The headers that take the place of the track's from this packet on; mostly none.
Bytes new_headers_in(const AVPacket& packet);

/// Shares the bytes.
inline AvPacket copy_of(const AVPacket& packet) {
  return AvPacket(allocated(av_packet_clone(&packet)));
}
AvParameters copy_of(const AVCodecParameters& parameters);
AvPacket with_bytes(const AVPacket& packet, Bytes bytes);
void set_headers(AVCodecParameters& parameters, Bytes headers);

/// One of FFmpeg's filters that give a packet for each packet.
class BitstreamFilter {
 public:
  /// Throws Error if the filter does not take the track.
  BitstreamFilter(const char* name, const AVCodecParameters& input);

  const AVCodecParameters& output() const { return *context_->par_out; }
  /// Null for a packet that is damaged.
  AvPacket filter(const AVPacket& packet);

 private:
  std::unique_ptr<AVBSFContext, FreeWith<av_bsf_free>> context_;
};

}  // namespace framelane::video
