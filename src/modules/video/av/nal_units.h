// H.264 and HEVC come as units that either follow start codes (Annex B) or their own lengths.
#pragma once

#include <vector>

#include "modules/video/av/bitstream_filter.h"

namespace framelane::video {

inline bool has_nal_units(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC;
}

/// The size of the length before each unit; zero for start codes, and for other codecs.
int length_prefix_size(const AVCodecParameters& parameters);

/// The units, none empty, that follow lengths of `prefix_size` bytes or else start codes. One that
/// is cut off ends with `bytes`.
std::vector<Bytes> split_units(Bytes bytes, int prefix_size = 0);

int unit_type(Bytes unit, AVCodecID codec);

/// The parameter sets among units with start codes. Empty unless they describe a sequence.
std::vector<uint8_t> parameter_sets_in(Bytes units, AVCodecID codec);
std::vector<uint8_t> first_of_each_type(Bytes units, AVCodecID codec);

/// From start codes to lengths of `prefix_size` bytes.
std::vector<uint8_t> with_length_prefixes(Bytes units, int prefix_size);

/// Whether there is a slice of a picture among units with start codes.
bool has_picture(Bytes units, AVCodecID codec);
/// The same, of a picture that a decoder can start at.
bool has_key_picture(Bytes units, AVCodecID codec);

/// Cuts H.264 with start codes before each picture but the first, and before its headers.
std::vector<Bytes> split_h264_pictures(Bytes units);
bool has_h264_b_picture(Bytes units);

/// Lets a decoder start at any key frame of a stream with start codes.
class HeaderRepeater {
 public:
  /// `sets` take the place of the last ones.
  void remember(Bytes sets) { sets_.assign(sets.begin(), sets.end()); }
  /// `key` with the latest parameter sets before it, unless it has its own.
  AvPacket with_headers(AvPacket key, AVCodecID codec);

 private:
  std::vector<uint8_t> sets_;
};

}  // namespace framelane::video
