#pragma once

#include "modules/video/av/packet.h"

namespace framelane::video {

inline std::shared_ptr<const Track> made_up_track(AVMediaType type,
                                                  AVRational time_base = {1, 1000}) {
  auto track = std::make_shared<Track>();
  track->parameters->codec_type = type;
  track->parameters->codec_id = type == AVMEDIA_TYPE_VIDEO ? AV_CODEC_ID_H264 : AV_CODEC_ID_AAC;
  track->time_base = time_base;
  return track;
}

struct MadeUpPacket {
  int64_t pts = 0;
  int64_t dts = pts;
  bool key = false;
  int size = 10;
};

inline Packet made_up_packet(std::shared_ptr<const Track> track, const MadeUpPacket& wanted) {
  AvPacket data = new_packet();
  if (av_new_packet(data.get(), wanted.size) < 0) throw std::bad_alloc();
  data->pts = wanted.pts;
  data->dts = wanted.dts;
  data->flags = wanted.key ? AV_PKT_FLAG_KEY : 0;
  return {std::move(track), std::move(data)};
}

}  // namespace framelane::video
