#include "modules/video/write/splicer.h"

#include <vector>

#include "modules/video/av/nal_units.h"

namespace framelane::video {
namespace {

/// HEVC has a type of key frame for this, "broken link access", at which decoders forget the
/// earlier pictures and their count. Its slices are those of a "clean random access" picture.
Packet as_broken_link(Packet key) {
  constexpr int kBrokenLinkAccess = 16;
  constexpr int kCleanRandomAccess = 21;
  constexpr int kTypeBits = 0x7E;
  const AVCodecParameters& parameters = *key.track->parameters;
  if (parameters.codec_id != AV_CODEC_ID_HEVC) return key;
  const Bytes given = bytes_of(*key.data);
  std::vector<uint8_t> bytes(given.begin(), given.end());
  for (const Bytes unit : split_units(given, length_prefix_size(parameters))) {
    if (unit_type(unit, AV_CODEC_ID_HEVC) != kCleanRandomAccess) continue;
    bytes[unit.data() - given.data()] = (unit[0] & ~kTypeBits) | kBrokenLinkAccess << 1;
  }
  key.data = with_bytes(*key.data, bytes);
  return key;
}

}  // namespace

std::optional<Packet> Splicer::splice(const Packet& picture) {
  const int64_t time = picture.data->pts;
  if (picture.is_key()) {
    key_time_ = picture.follows_jump ? std::optional(time) : std::nullopt;
    return picture.follows_jump ? as_broken_link(picture) : picture;
  }
  if (picture.is_hidden() && time < key_time_) return std::nullopt;
  return picture;
}

}  // namespace framelane::video
