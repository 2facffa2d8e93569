#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "modules/video/av/packet.h"

namespace framelane::video {

struct DemuxerOptions {
  /// A file's path, which is never taken for a URL, unless `is_url`. `-` is standard input.
  std::string path;
  bool is_url = false;
  Options options;  ///< FFmpeg's, such as `rtsp_transport`.
  bool sound = true;
  /// Sets the source's own fields of the video track, before anyone else sees it.
  std::function<void(Track&)> adjust_track;
  /// Asked often while a call waits. Once it says yes, that call throws Error.
  std::function<bool()> should_give_up;
  /// Called when damage in the container is passed over, so that packets may be missing.
  std::function<void()> on_damage;
};

/// The code of the Error that a file throws, after its last whole packet, if it is cut short.
inline constexpr std::string_view kTruncatedVideo = "E653";

/// The packets of one container's video, and of its sound. No message holds a password.
class Demuxer {
 public:
  /// Throws Error if the container does not open, or has no video.
  explicit Demuxer(DemuxerOptions options);
  ~Demuxer();
  Demuxer(const Demuxer&) = delete;
  Demuxer& operator=(const Demuxer&) = delete;

  const std::shared_ptr<const Track>& video() const;
  /// The time of the first picture.
  int64_t start_ns() const;
  std::optional<int64_t> duration_ns() const;

  /// The next packet in the container's order, with both times; nothing at the end. Throws Error.
  std::optional<Packet> read();
  /// Goes to the last key frame that is shown at `time_ns` or before. Throws Error.
  void seek(int64_t time_ns);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace framelane::video
