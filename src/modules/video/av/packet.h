// How compressed video and its sound travel through a pipeline.
//
// A stream is one file or camera, between a BeginStream and an EndStream event. A run that is
// stopped may end without the latter, so steps also finish their streams in Step::finish. Packets
// come in decoding order. A Flush event stands where they jump, as after a seek or a drop: the
// next video packet is a key frame. Sound is a side track of the same stream.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/frame.h"
#include "framelane/presentation.h"
#include "modules/video/av/library.h"

namespace framelane::video {

/// What a run of packets has in common. A stream's next packet may have another, as after a
/// reconnection; it is then a key frame.
struct Track {
  AvParameters parameters = new_parameters();
  AVRational time_base = kNanoseconds;
  AVRational frame_rate{0, 1};  ///< Zero when unknown.
  Options metadata;             ///< Such as `language`.

  // The rest is for video.

  int orientation = 1;     ///< How the stored pictures lie, by EXIF's numbers.
  bool autorotate = true;  ///< Whether a decoder turns them upright.
  bool live = false;       ///< Steps prefer a short delay to throughput.
  /// The pictures between two Flush events are shown last first.
  bool backwards = false;
  /// Of the shown pictures a decoder sends the first, and then each that is this many on.
  int every = 1;
  int streams_at_once = 1;  ///< How many its source interleaves, which share the cores.
  /// All the tracks whose packets may come beside these.
  std::vector<std::shared_ptr<const Track>> side_tracks;
  std::shared_ptr<const ReplaySpan> replay;  ///< Set if its reader lingers.
};

/// Attached to each encoded frame, whose content is the packet's.
struct Packet {
  static constexpr std::string_view kAttachmentName = "packet";

  std::shared_ptr<const Track> track;
  /// Reference-counted, with times in the track's base. One with AV_PKT_FLAG_DISCARD is hidden: it
  /// is decoded for the sake of others, and not shown.
  std::shared_ptr<const AVPacket> data;
  /// The first of video after a jump, for those that get no Flush. A loop turns without one, since
  /// its pictures go on without a break and steps after the decoder need not start afresh.
  bool follows_jump = false;

  bool is_video() const { return track->parameters->codec_type == AVMEDIA_TYPE_VIDEO; }
  bool is_key() const { return (data->flags & AV_PKT_FLAG_KEY) != 0; }
  bool is_hidden() const { return (data->flags & AV_PKT_FLAG_DISCARD) != 0; }
};

/// Attached to each decoded picture, for an encoder further on.
struct VideoOrigin {
  static constexpr std::string_view kAttachmentName = "video-origin";

  std::shared_ptr<const Track> track;
  int orientation = 1;            ///< What the decoder left undone.
  AVRational pixel_aspect{0, 1};  ///< Of the picture as decoded; zero when unknown.
  AVColorPrimaries primaries = AVCOL_PRI_UNSPECIFIED;
  AVColorTransferCharacteristic transfer = AVCOL_TRC_UNSPECIFIED;
};

/// Live sources and recordings give times since 1970. A file's count from its own start.
inline bool is_wall_clock(int64_t timestamp_ns) { return timestamp_ns > 1'000'000'000'000'000'000; }

/// The name in pins and in EncodedFormat: FFmpeg's, such as `h264`, `hevc`, `vp9` or `mjpeg`.
inline std::string codec_name(AVCodecID codec) { return avcodec_get_name(codec); }

/// A frame that shares the packet's bytes. `info` gives its stream, index and source; its times and
/// whether it is auxiliary or of a side track follow from the packet.
Frame to_frame(Packet packet, FrameInfo info);

/// Gives every encoded frame of one stream a Packet. Frames that another family made, such as JPEG
/// pictures, have none; they share a Track for as long as their codec stays the same.
class PacketAdapter {
 public:
  /// Several only for a file of H.264 that holds several pictures, which each last as long as the
  /// frame. Throws Error for a frame that is no video.
  std::vector<Packet> packets_of(const Frame& frame);
  /// The same for a container, which needs true times. Those of B-frames from files are unknown,
  /// so they throw FatalError.
  std::vector<Packet> timed_packets_of(const Frame& frame);

 private:
  int64_t delay_ns_ = 0;  ///< How long the frames' further pictures have lasted so far.
  std::shared_ptr<const Track> track_;
};

}  // namespace framelane::video
