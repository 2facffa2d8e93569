// Reading and changing the times of packets that have them all, as a Demuxer's or a TimeMender's
// do.
#pragma once

#include "modules/video/av/packet.h"

namespace framelane::video {

inline int64_t shown_at(const Packet& packet) {
  return to_nanoseconds(packet.data->pts, packet.track->time_base);
}

inline int64_t shown_until(const Packet& packet) {
  return to_nanoseconds(packet.data->pts + packet.data->duration, packet.track->time_base);
}

inline int64_t decoded_at(const Packet& packet) {
  return to_nanoseconds(packet.data->dts, packet.track->time_base);
}

inline bool is_key_picture(const Packet& packet) { return packet.is_video() && packet.is_key(); }
inline bool is_shown_picture(const Packet& packet) {
  return packet.is_video() && !packet.is_hidden();
}

/// What holding `packet` costs, roughly.
inline size_t bytes_held_by(const Packet& packet) { return packet.data->size + size_t{512}; }

/// Points `packet` to a copy of its description, with the same bytes, and returns that to change.
inline AVPacket& edit(Packet& packet) {
  AvPacket copy(allocated(av_packet_clone(packet.data.get())));
  AVPacket& editable = *copy;
  packet.data = std::move(copy);
  return editable;
}

inline void shift_times(Packet& packet, int64_t offset_ns) {
  const int64_t ticks = to_ticks(offset_ns, packet.track->time_base);
  AVPacket& data = edit(packet);
  if (data.pts != AV_NOPTS_VALUE) data.pts += ticks;
  if (data.dts != AV_NOPTS_VALUE) data.dts += ticks;
}

inline void hide(Packet& packet) { edit(packet).flags |= AV_PKT_FLAG_DISCARD; }

}  // namespace framelane::video
