#include "modules/video/live/rtsp_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace framelane::video {
namespace {

/// Leaves room for the headers of IPv6 and of a tunnel in an Ethernet frame.
constexpr int kRtpPacketBytes = 1400;

void check_codec(const Packet& packet) {
  const std::string codec = codec_name(packet.track->parameters->codec_id);
  if (!packet.is_video() || std::ranges::count(kRtspCodecs, codec) > 0) return;
  throw Error("E677", fmt::format("{} video cannot be sent over RTSP as it is", codec),
              "Put VideoEncode before RTSPPusher, which makes it H.264.");
}

/// The muxer's advice is for files, and names properties that RTSPPusher lacks.
Diagnostic for_pusher(Diagnostic note) {
  note.location = {};
  if (note.code == "W662") note.fix = "Set audio=false.";
  if (note.code == "W664" || note.code == "W665") note.fix = "Put VideoEncode before RTSPPusher.";
  return note;
}

}  // namespace

void RtspSender::run() {
  LiveBuffer& buffer = thread_.buffer();
  while (!thread_.stop_requested() && !buffer.is_exhausted()) {
    const std::optional<LiveBuffer::Item> item = buffer.pop(kStopCheckInterval);
    if (!item) continue;
    const Packet& packet = *item->frame->find<Packet>();
    check_codec(packet);
    try {
      send(packet);
    } catch (const Error& error) {
      lose_session(error);
    }
  }
  try {
    end_session();
  } catch (const Error& error) {
    if (!is_connected_) lose_session(error);
  }
  if (!thread_.stop_requested()) link_.check_ever_succeeded();
}

void RtspSender::send(const Packet& packet) {
  // Receivers learn the codec and the size when a session starts.
  if (muxer_ && !muxer_->can_continue_with(packet)) end_session();
  if (!muxer_ && LiveClock::now() >= next_attempt_) begin_session();
  if (!muxer_ || (packet.is_video() && !gate_.admits(packet))) {
    return thread_.count("dropped", packet.is_video() ? 1 : 0);
  }
  unsent_ += packet.is_video() ? 1 : 0;
  link_.expect_progress();
  muxer_->write(packet);
  // Over TCP, FFmpeg does not report a write that was cut off, which leaves the session unusable.
  if (link_.is_overdue()) throw Error("E672", "the server takes no more packets");
  if (is_connected_) unsent_ = 0;
}

void RtspSender::begin_session() {
  Options options = link_.options(settings_.tcp);
  options["pkt_size"] = std::to_string(kRtpPacketBytes);
  gate_.close();
  is_connected_ = false;
  muxer_.emplace(MuxerOptions{.container = "rtsp",
                              .url = link_.url(),
                              .name = "stream",
                              .options = std::move(options),
                              .metadata = {{"title", settings_.title}},
                              .should_give_up = link_.watchdog(),
                              .sound = settings_.sound,
                              .report =
                                  [this](Diagnostic note) {
                                    if (noted_.insert(note.code).second)
                                      thread_.report(for_pusher(std::move(note)));
                                  },
                              .on_playable =
                                  [this] {
                                    is_connected_ = true;
                                    link_.note_success();
                                    link_.expect_progress();
                                  }});
}

void RtspSender::end_session() {
  thread_.stop_requested() ? link_.expect_goodbye() : link_.expect_progress();
  if (muxer_) muxer_->close();
  muxer_.reset();
  unsent_ = 0;
}

void RtspSender::lose_session(const Error& error) {
  muxer_.reset();
  thread_.count("dropped", std::exchange(unsent_, 0));
  if (thread_.stop_requested()) return;
  next_attempt_ = LiveClock::now() + link_.note_failure(error.what());
}

}  // namespace framelane::video
