#pragma once

#include <functional>
#include <memory>
#include <string>

#include "framelane/diagnostic.h"
#include "modules/video/av/packet.h"

namespace framelane::video {

struct MuxerOptions {
  std::string container;  ///< FFmpeg's name, such as `mp4`, `matroska` or `rtsp`.
  /// Where the bytes go: an open file, which the caller closes, or else a URL.
  int descriptor = -1;
  std::string url;
  std::string name;  ///< For messages.
  Options options;   ///< FFmpeg's, such as `rtsp_transport`.
  Options metadata;
  /// A file that is cut off plays up to its last flush, at most this long before.
  int64_t flush_interval_ns = 1'000'000'000;
  /// Asked often while a call waits. Once it says yes, that call throws Error.
  std::function<bool()> should_give_up;
  bool sound = true;  ///< Whether side tracks are written.
  /// Sound that starts well before the first picture is then time zero. Otherwise it is left out.
  bool keeps_early_sound = false;
  /// Hears, once each, of what the container cannot keep as it is.
  std::function<void(Diagnostic)> report;
  /// Called once, as soon as what was written plays, or a server has taken the session.
  std::function<void()> on_playable;
  /// May throw an Error of its own for the errno of a failed write to the descriptor.
  std::function<void(int)> on_write_error;
};

/// Writes one stream's video and side tracks to one container; MP4 is fragmented. Times are moved
/// so that the first picture is at zero. Video before the first key frame is passed over. No
/// message holds a password.
///
/// Only a plain MP4 hides pictures in every player, so a video that starts with hidden ones is not
/// fragmented, and plays only once it is closed.
class Muxer {
 public:
  /// Writes nothing before the first key frame, from which it learns what the track does not say.
  explicit Muxer(MuxerOptions options);
  /// Without close(), what was flushed stays.
  ~Muxer();
  Muxer(const Muxer&) = delete;
  Muxer& operator=(const Muxer&) = delete;

  /// Whether `packet` can go on in this container, or needs a new one because its codec or size has
  /// changed. write() takes a new size all the same, and most players follow it.
  bool can_continue_with(const Packet& packet) const;
  /// Throws Error, or FatalError for a full disk.
  void write(const Packet& packet);
  /// Throws as write() does.
  void close();
  /// Whether a key frame has come to start with. If none does, nothing is written.
  bool has_video() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace framelane::video
