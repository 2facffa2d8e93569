#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include "modules/video/read/byte_source.h"
#include "modules/video/read/demuxer.h"

namespace framelane::video {

/// An open file or address that has a video, with its packets as FFmpeg gives them.
class InputContainer {
 public:
  /// Reads little more than the header. `options` outlives this. Throws Error.
  explicit InputContainer(const DemuxerOptions& options);

  /// Learns what only the first packets tell, and leaves out the tracks that are not wanted. Comes
  /// before read(). Throws Error.
  void inspect();

  /// Before inspect(), a container with no header, such as a transport stream, has none.
  bool has_video() const { return video_index_ >= 0; }
  const AVStream& video() const { return *context_->streams[video_index_]; }
  /// Has the video and the wanted sound, each at its stream's index, and null for the rest.
  std::vector<std::shared_ptr<Track>> describe_tracks() const;
  /// Of the video if that is known, else of the whole. Nothing rather than a guess.
  std::optional<int64_t> duration_ns() const;
  /// Negative when unknown.
  int64_t size() const;

  bool is_pipe() const { return bytes_ && bytes_->is_pipe(); }
  bool is_seekable() const { return context_->pb != nullptr && context_->pb->seekable != 0; }
  /// Whether it is a session with a server, as RTSP's is, and no run of bytes.
  bool is_session() const { return (context_->iformat->flags & AVFMT_NOFILE) != 0; }
  /// Whether its clock may be set anew at any point, as a transport stream's may.
  bool times_may_jump() const { return (context_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

  /// Null at the end. Throws Error, also at the end of a file that is cut short.
  AvPacket read();
  /// Goes near the video's last key frame before `time_ns`, if it can.
  bool seek(int64_t time_ns);

 private:
  /// Returns FFmpeg's status.
  int open();
  void check_opened(int status) const;
  void choose_video();
  bool is_wanted_sound(const AVStream& stream) const;
  bool is_cut_short() const;
  /// Reads on where a demuxer gives up within a stretch of damage. Returns FFmpeg's status.
  int read_next(AVPacket& packet);
  std::string advice() const;

  const DemuxerOptions& options_;
  std::optional<ByteSource> bytes_;
  std::unique_ptr<AVFormatContext, FreeWith<avformat_close_input>> context_;
  int video_index_ = -1;
  bool has_broken_fragment_ = false;
  int64_t last_position_ = -1;
};

}  // namespace framelane::video
