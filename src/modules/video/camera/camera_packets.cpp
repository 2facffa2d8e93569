#include "modules/video/camera/camera_packets.h"

#include <algorithm>

#include "modules/video/av/nal_units.h"

namespace framelane::video {
namespace {

constexpr AVRational kMicroseconds{1, 1'000'000};
constexpr size_t kMostHeaderBytes = size_t{64} << 10;

}  // namespace

std::shared_ptr<const Track> make_camera_track(const DeviceFormat& format, double rate) {
  constexpr int kLargestTerm = 1'000'000;
  auto track = std::make_shared<Track>();
  const std::string codec(format.encoding->pixels ? "rawvideo" : format.encoding->codec);
  track->parameters->codec_type = AVMEDIA_TYPE_VIDEO;
  track->parameters->codec_id = avcodec_descriptor_get_by_name(codec.c_str())->id;
  track->parameters->width = format.image.width;
  track->parameters->height = format.image.height;
  track->time_base = kMicroseconds;
  track->frame_rate = av_d2q(rate, kLargestTerm);
  track->live = true;
  return track;
}

bool CameraPackets::is_plausible(std::span<const uint8_t> bytes) const {
  if (track_->parameters->codec_id == AV_CODEC_ID_MJPEG) {
    return bytes.size() > 2 && bytes[0] == 0xFF && bytes[1] == 0xD8;
  }
  return !split_units(bytes).empty();
}

std::optional<Packet> CameraPackets::pack(std::span<const uint8_t> bytes, const FrameInfo& info) {
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  const AVCodecID codec = track_->parameters->codec_id;
  if (has_nal_units(codec) && !has_picture(pending_, codec)) {
    if (pending_.size() > kMostHeaderBytes) pending_.clear();
    return {};
  }
  const bool is_key = !has_nal_units(codec) || has_key_picture(pending_, codec);
  if (has_nal_units(codec)) {
    if (std::vector<uint8_t> sets = parameter_sets_in(pending_, codec); !sets.empty()) {
      parameter_sets_ = std::move(sets);
    } else if (is_key) {
      pending_.insert(pending_.begin(), parameter_sets_.begin(), parameter_sets_.end());
    }
  }
  AvPacket data = new_packet();
  if (av_new_packet(data.get(), static_cast<int>(pending_.size())) < 0) throw std::bad_alloc();
  std::ranges::copy(pending_, data->data);
  pending_.clear();
  data->pts = data->dts = to_ticks(info.timestamp_ns, track_->time_base);
  data->duration = to_ticks(info.duration_ns, track_->time_base);
  if (is_key) data->flags |= AV_PKT_FLAG_KEY;
  return Packet{track_, std::move(data)};
}

}  // namespace framelane::video
