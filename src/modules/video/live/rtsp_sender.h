#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>

#include "modules/video/live/link.h"
#include "modules/video/write/muxer.h"

namespace framelane::video {

/// Not MJPEG: RTP carries only JPEG with the standard tables, and FFmpeg passes over any other.
inline constexpr std::array<std::string_view, 5> kRtspCodecs{"h264", "hevc", "vp8", "vp9", "mpeg4"};

struct RtspSettings {
  std::string title;
  bool tcp = true;
  bool sound = true;
};

/// Publishes the packets in a LiveThread's buffer, on that thread. While the server is away it
/// drops them, and counts them.
class RtspSender {
 public:
  RtspSender(RtspSettings settings, Link link, LiveThread& thread)
      : settings_(std::move(settings)), link_(std::move(link)), thread_(thread) {}

  /// Until the buffer is exhausted or the thread is to stop. Throws Error when it gives up.
  void run();

 private:
  void send(const Packet& packet);
  void begin_session();
  void end_session();
  void lose_session(const Error& error);

  const RtspSettings settings_;
  Link link_;
  LiveThread& thread_;
  KeyFrameGate gate_;
  LiveClock::time_point next_attempt_;
  bool is_connected_ = false;
  uint64_t unsent_ = 0;          // Pictures that the muxer holds until it has connected.
  std::set<std::string> noted_;  // Each attempt has a new muxer, which would repeat them.
  std::optional<Muxer> muxer_;
};

}  // namespace framelane::video
