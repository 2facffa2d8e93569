#include "modules/video/read/dependence.h"

#include <vector>

#include "modules/video/av/nal_units.h"

namespace framelane::video {
namespace {

std::vector<Bytes> units_of(const Packet& packet) {
  return split_units(bytes_of(*packet.data), length_prefix_size(*packet.track->parameters));
}

Dependence h264_dependence(const Packet& packet) {
  constexpr int kSlice = 1;
  constexpr int kIdrSlice = 5;
  constexpr int kSequenceParameters = 7;
  constexpr int kPictureParameters = 8;
  Dependence dependence;
  bool has_slice = false;
  bool has_reference = false;
  for (const Bytes unit : units_of(packet)) {
    const int type = unit_type(unit, AV_CODEC_ID_H264);
    has_slice |= type == kSlice;
    has_reference |= (unit[0] & 0x60) != 0;
    dependence.restarts |= type == kIdrSlice;
    dependence.has_parameters |= type == kSequenceParameters || type == kPictureParameters;
  }
  // The two fields of one picture may be two packets.
  const bool is_whole = packet.track->parameters->field_order <= AV_FIELD_PROGRESSIVE;
  dependence.is_referenced = has_reference || !has_slice || !is_whole;
  return dependence;
}

Dependence hevc_dependence(const Packet& packet) {
  constexpr int kIdrWithLeading = 19;
  constexpr int kIdrAlone = 20;
  constexpr int kVideoParameters = 32;
  constexpr int kPictureParameters = 34;
  Dependence dependence;
  for (const Bytes unit : units_of(packet)) {
    const int type = unit_type(unit, AV_CODEC_ID_HEVC);
    dependence.restarts |= type == kIdrWithLeading || type == kIdrAlone;
    dependence.has_parameters |= type >= kVideoParameters && type <= kPictureParameters;
  }
  return dependence;
}

}  // namespace

Dependence dependence_of(const Packet& packet) {
  switch (packet.track->parameters->codec_id) {
    case AV_CODEC_ID_H264:
      return h264_dependence(packet);
    case AV_CODEC_ID_HEVC:
      return hevc_dependence(packet);
    case AV_CODEC_ID_VP8:
    case AV_CODEC_ID_VP9:
    case AV_CODEC_ID_AV1:
      return {.restarts = packet.is_key()};
    case AV_CODEC_ID_MJPEG:
    case AV_CODEC_ID_PRORES:
    case AV_CODEC_ID_DNXHD:
    case AV_CODEC_ID_RAWVIDEO:
      return {.restarts = true, .is_referenced = false};
    default:
      return {};
  }
}

}  // namespace framelane::video
