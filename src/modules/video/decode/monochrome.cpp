#include "modules/video/decode/monochrome.h"

#include <bit>
#include <vector>

#include "modules/video/av/nal_units.h"

namespace framelane::video {

bool is_monochrome_h264(const AVCodecParameters& parameters) {
  if (parameters.codec_id != AV_CODEC_ID_H264) return false;
  // The first sequence parameter set follows MP4's eight bytes, or a start code.
  const Bytes headers = headers_of(parameters);
  const bool is_mp4 = length_prefix_size(parameters) > 0;
  const std::vector<uint8_t> sets = is_mp4 ? std::vector(headers.begin(), headers.end())
                                           : parameter_sets_in(headers, AV_CODEC_ID_H264);
  const size_t start = is_mp4 ? 8 : 4;
  if (sets.size() < start + 6) return false;

  // Its header, profile, constraints and level are a byte each. The High profiles, from 100 and
  // 44, go on with two Exp-Golomb numbers: the set's id and the chroma format. A lone 1 is zero.
  const int profile = sets[start + 1];
  if (profile < 100 && profile != 44) return false;
  const auto bits = static_cast<uint16_t>(sets[start + 4] << 8 | sets[start + 5]);
  const int id_length = 2 * std::countl_zero(bits) + 1;
  return id_length < 16 && (bits & (0x8000 >> id_length)) != 0;
}

}  // namespace framelane::video
