#include "modules/video/av/packet.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/video_packet_mark.h"
#include "framelane/diagnostic.h"
#include "modules/video/av/nal_units.h"

namespace framelane::video {
namespace {

const AVCodecDescriptor& video_codec_of(const FrameData& frame) {
  const auto* encoded = std::get_if<EncodedFormat>(&frame.payload.format);
  std::string name = encoded != nullptr ? encoded->codec : "";
  const bool starts_as_jpeg = encoded != nullptr && encoded->size > 2 &&
                              frame.payload.bytes()[0] == 0xFF && frame.payload.bytes()[1] == 0xD8;
  if (starts_as_jpeg) name = "mjpeg";
  const AVCodecDescriptor* codec = avcodec_descriptor_get_by_name(name.c_str());
  if (codec == nullptr || codec->type != AVMEDIA_TYPE_VIDEO) {
    throw Error("E760",
                fmt::format("the frame holds {}; expected a packet of video",
                            name.empty() ? "something unknown" : name),
                "Read a video with VideoReader.");
  }
  return *codec;
}

AvPacket copy_of(Bytes picture, const AVCodecDescriptor& codec) {
  AvPacket data = new_packet();
  if (!std::in_range<int>(picture.size()) ||
      av_new_packet(data.get(), static_cast<int>(picture.size())) < 0) {
    throw std::bad_alloc();
  }
  std::ranges::copy(picture, data->data);
  const bool is_key = has_nal_units(codec.id) ? has_key_picture(picture, codec.id)
                                              : (codec.props & AV_CODEC_PROP_INTRA_ONLY) != 0;
  if (is_key) data->flags |= AV_PKT_FLAG_KEY;
  return data;
}

}  // namespace

Frame to_frame(Packet packet, FrameInfo info) {
  const AVPacket& data = *packet.data;
  const AVRational time_base = packet.track->time_base;
  const int64_t time = data.pts != AV_NOPTS_VALUE ? data.pts : data.dts;
  info.timestamp_ns = time != AV_NOPTS_VALUE ? to_nanoseconds(time, time_base) : 0;
  info.duration_ns = to_nanoseconds(data.duration, time_base);
  info.opaque = !packet.is_video();
  info.auxiliary = info.opaque || packet.is_hidden();

  const auto size = static_cast<size_t>(data.size);
  auto buffer = std::make_shared<Buffer>(
      Buffer::Description{.data = data.data, .size = size, .read_only = true},
      [owner = packet.data] {});
  const EncodedFormat format{codec_name(packet.track->parameters->codec_id), size};
  FrameData frame{.info = std::move(info), .payload = Payload::wrap(format, std::move(buffer))};
  if (packet.is_video()) frame.attach(VideoPacketMark::of(packet.is_key()));
  frame.attach(std::make_shared<const Packet>(std::move(packet)));
  return make_frame(std::move(frame));
}

std::vector<Packet> PacketAdapter::packets_of(const Frame& frame) {
  if (const auto* own = frame->find<Packet>()) return {*own};
  const AVCodecDescriptor& codec = video_codec_of(*frame);
  if (!track_ || track_->parameters->codec_id != codec.id) {
    auto track = std::make_shared<Track>();
    track->parameters->codec_type = AVMEDIA_TYPE_VIDEO;
    track->parameters->codec_id = codec.id;
    track_ = std::move(track);
  }
  const Bytes bytes = frame->payload.bytes();
  std::vector<Packet> packets;
  for (const Bytes picture :
       codec.id == AV_CODEC_ID_H264 ? split_h264_pictures(bytes) : std::vector{bytes}) {
    if (!packets.empty()) delay_ns_ += frame->info.duration_ns;
    AvPacket data = copy_of(picture, codec);
    data->pts = data->dts = frame->info.timestamp_ns + delay_ns_;
    data->duration = frame->info.duration_ns;
    packets.push_back({track_, std::move(data)});
  }
  return packets;
}

std::vector<Packet> PacketAdapter::timed_packets_of(const Frame& frame) {
  if (frame->find<Packet>() == nullptr && video_codec_of(*frame).id == AV_CODEC_ID_H264 &&
      has_h264_b_picture(frame->payload.bytes())) {
    throw FatalError(
        "E760",
        fmt::format("{} has B-frames, and no times to put them in order by", describe(frame->info)),
        "Read it with VideoReader, or put H264Decoder before this module.");
  }
  return packets_of(frame);
}

}  // namespace framelane::video
