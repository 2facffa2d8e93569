#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <optional>
#include <vector>

#include "modules/video/write/container.h"
#include "modules/video/write/descriptor_io.h"
#include "modules/video/write/muxer.h"

namespace framelane::video {

/// FFmpeg's muxer, fed as each container needs it, and flushed by time. Every call throws as
/// Muxer::write does.
class ContainerWriter {
 public:
  /// `options` must outlive it. `zero_ns` becomes time zero. A file that is not `fragmented` plays
  /// only once it is closed.
  ContainerWriter(const MuxerOptions& options, int64_t zero_ns, bool fragmented);
  ~ContainerWriter();
  ContainerWriter(const ContainerWriter&) = delete;
  ContainerWriter& operator=(const ContainerWriter&) = delete;

  /// Returns the stream's number. The video comes first.
  int add_stream(const AVCodecParameters& parameters, const Track& track);
  void write_header();
  /// `packet` has both times, and its `time_base` set.
  void write(int stream, AvPacket packet);
  void close();

  bool keeps_orientation() const;
  /// Whether pictures before time zero stay unseen in every player.
  bool hides_early_pictures() const { return !fragmented_; }

 private:
  struct Stream {
    std::optional<int64_t> last_dts;
    AvPacket held;  // Until the next one gives its exact duration.
  };

  Options muxer_options() const;
  bool set_times(AVPacket& packet);
  bool is_time_to_flush(const AVPacket& packet);
  void send(AVPacket* packet);
  void flush();
  void check(int status) const;

  const MuxerOptions& options_;
  const Container& container_;
  const int64_t zero_ns_;
  std::optional<DescriptorIo> io_;
  bool fragmented_ = true;
  std::unique_ptr<AVFormatContext, decltype(&avformat_free_context)> context_;
  std::vector<Stream> streams_;
  bool is_open_ = false;
  bool is_abandoned_ = false;
  bool has_flushed_ = false;
  bool has_video_ = false;
  bool follows_key_frame_ = true;
  std::optional<int64_t> fragment_start_ns_;
};

}  // namespace framelane::video
