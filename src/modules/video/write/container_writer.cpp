#include "modules/video/write/container_writer.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/passwords.h"

namespace framelane::video {
namespace {

constexpr AVRational kVideoClock{1, 90'000};
/// With a finer clock, an hour's pause would not fit in the 31 bits of an MP4 duration.
constexpr int kFinestClock = 500'000;
constexpr bool kMatroskaKeepsOrientation = LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 16, 100);

AVRational time_base_for(const AVCodecParameters& parameters, const Track& track,
                         const Container& container) {
  if (parameters.codec_type == AVMEDIA_TYPE_AUDIO) return {1, parameters.sample_rate};
  // AVI has a slot for every tick, and no times.
  if (container.name == "avi") {
    return track.frame_rate.num > 0 ? av_inv_q(track.frame_rate) : AVRational{1, 30};
  }
  return track.time_base.den > kFinestClock ? kVideoClock : track.time_base;
}

void set_orientation(AVStream& stream, int orientation) {
  // The upper left quarter of the display matrix, for EXIF's 2 to 8.
  constexpr int kTurns[][4] = {{-1, 0, 0, 1}, {-1, 0, 0, -1}, {1, 0, 0, -1}, {0, 1, 1, 0},
                               {0, 1, -1, 0}, {0, -1, -1, 0}, {0, -1, 1, 0}};
  if (orientation < 2 || orientation > 8) return;
  constexpr int32_t kOne = 1 << 16;
  const auto [a, b, c, d] = kTurns[orientation - 2];
  const std::array<int32_t, 9> matrix{a * kOne, b * kOne, 0, c * kOne, d * kOne, 0, 0, 0, 1 << 30};
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  AVCodecParameters& parameters = *stream.codecpar;
  av_packet_side_data_remove(parameters.coded_side_data, &parameters.nb_coded_side_data,
                             AV_PKT_DATA_DISPLAYMATRIX);
  uint8_t* data =
      allocated(av_packet_side_data_new(&parameters.coded_side_data, &parameters.nb_coded_side_data,
                                        AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix, 0))
          ->data;
#else
  uint8_t* data =
      allocated(av_stream_new_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix));
#endif
  std::memcpy(data, matrix.data(), sizeof matrix);
}

}  // namespace

ContainerWriter::ContainerWriter(const MuxerOptions& options, int64_t zero_ns, bool fragmented)
    : options_(options),
      container_(container_for_muxer(options.container)),
      zero_ns_(zero_ns),
      context_(nullptr, avformat_free_context) {
  AVFormatContext* context = nullptr;
  forget_complaint();
  check(avformat_alloc_output_context2(&context, nullptr, options.container.c_str(),
                                       options.url.c_str()));
  context_.reset(context);
  context->avoid_negative_ts = 0;
  context->flush_packets = 0;
  context->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;  // For FLAC in MP4.
  // Or Matroska's ids would be random, and no two runs would write the same file.
  if (container_.name == "mkv" || container_.name == "webm") context->flags |= AVFMT_FLAG_BITEXACT;
  context->interrupt_callback = {[](void* opaque) -> int {
                                   const auto& self = *static_cast<ContainerWriter*>(opaque);
                                   const auto& gives_up = self.options_.should_give_up;
                                   return self.is_abandoned_ || (gives_up && gives_up());
                                 },
                                 this};
  for (const auto& [key, value] : options.metadata) {
    av_dict_set(&context->metadata, key.c_str(), value.c_str(), 0);
  }
  if (options.descriptor < 0) return;
  context->pb = io_.emplace(options.descriptor, options.should_give_up).get();
  fragmented_ = fragmented || !container_.is_mp4() || context->pb->seekable == 0;
}

ContainerWriter::~ContainerWriter() {
  // Nothing else closes an RTSP session's sockets.
  is_abandoned_ = true;
  if (is_open_ && !io_) av_write_trailer(context_.get());
}

bool ContainerWriter::keeps_orientation() const {
  return container_.is_mp4() || (kMatroskaKeepsOrientation && container_.name == "mkv");
}

int ContainerWriter::add_stream(const AVCodecParameters& parameters, const Track& track) {
  AVStream& stream = *allocated(avformat_new_stream(context_.get(), nullptr));
  check(avcodec_parameters_copy(stream.codecpar, &parameters));
  // Apple's players take HEVC only under this tag.
  const bool is_hvc1 = parameters.codec_id == AV_CODEC_ID_HEVC && container_.is_mp4();
  stream.codecpar->codec_tag = is_hvc1 ? MKTAG('h', 'v', 'c', '1') : 0;
  stream.time_base = time_base_for(parameters, track, container_);
  stream.avg_frame_rate = track.frame_rate;
  stream.sample_aspect_ratio = parameters.sample_aspect_ratio;
  // The video and the first sound.
  if (stream.index < 2) stream.disposition = AV_DISPOSITION_DEFAULT;
  for (const char* key : {"language", "title"}) {
    const auto found = track.metadata.find(key);
    if (found != track.metadata.end()) av_dict_set(&stream.metadata, key, found->second.c_str(), 0);
  }
  set_orientation(stream, track.orientation);
  streams_.emplace_back();
  return stream.index;
}

Options ContainerWriter::muxer_options() const {
  Options options = options_.options;
  if (container_.is_mp4()) {
    // Edit lists count in this unit, so the default would round the tracks' starts.
    options.emplace("movie_timescale", std::to_string(kVideoClock.den));
    // A header that waits for the first fragment can say where each track starts.
    if (fragmented_) options["movflags"] += "+frag_custom+delay_moov+default_base_moof";
  }
  return options;
}

void ContainerWriter::write_header() {
  Dictionary options(muxer_options());
  forget_complaint();
  check(avformat_write_header(context_.get(), options.get()));
  is_open_ = true;
  if (!io_ && options_.on_playable) options_.on_playable();
}

/// False for sound that comes too early for the container.
bool ContainerWriter::set_times(AVPacket& packet) {
  const AVRational base = context_->streams[packet.stream_index]->time_base;
  av_packet_rescale_ts(&packet, packet.time_base, base);
  packet.time_base = base;
  const int64_t zero = to_ticks(zero_ns_, base);
  packet.pts -= zero;
  packet.dts -= zero;
  if (container_.negative_times != NegativeTimes::Any) {
    if (packet.pts < 0 && packet.stream_index > 0) return false;
    packet.pts = std::max<int64_t>(packet.pts, 0);
  }
  if (container_.negative_times == NegativeTimes::None) {
    packet.dts = std::max<int64_t>(packet.dts, 0);
  }
  std::optional<int64_t>& last_dts = streams_[packet.stream_index].last_dts;
  if (last_dts) packet.dts = std::max(packet.dts, *last_dts + 1);
  last_dts = packet.dts;
  packet.pts = std::max(packet.pts, packet.dts);
  return true;
}

/// Fragments start at key frames too, where those are rare, since players seek to fragments.
bool ContainerWriter::is_time_to_flush(const AVPacket& packet) {
  const int64_t now = to_nanoseconds(packet.dts, packet.time_base);
  bool is_due = has_video_ && now - *fragment_start_ns_ >= options_.flush_interval_ns;
  if (packet.stream_index == 0) {
    const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
    is_due |= is_key && !follows_key_frame_ && has_flushed_;
    follows_key_frame_ = is_key;
  }
  if (is_due || !has_video_) fragment_start_ns_ = now;
  return is_due && fragmented_ && io_;
}

void ContainerWriter::write(int stream, AvPacket packet) {
  packet->stream_index = stream;
  packet->pos = -1;
  if (!set_times(*packet)) return;
  AvPacket& held = streams_[stream].held;
  if (held) {
    held->duration = packet->dts - held->dts;
    send(std::exchange(held, nullptr).get());
  }
  if (is_time_to_flush(*packet)) flush();
  // An MP4 track's times are the sums of its durations.
  if (container_.is_mp4()) {
    held = std::move(packet);
  } else {
    send(packet.get());
  }
}

void ContainerWriter::send(AVPacket* packet) {
  forget_complaint();
  check(av_write_frame(context_.get(), packet));
  has_video_ |= packet != nullptr && packet->stream_index == 0;
}

void ContainerWriter::flush() {
  if (container_.is_mp4() && !has_flushed_) {
    // The header wants a packet of each track that has begun, and takes a flush of its own.
    for (size_t sound = 1; sound < streams_.size(); ++sound) {
      if (streams_[sound].held) send(std::exchange(streams_[sound].held, nullptr).get());
    }
    send(nullptr);
  }
  send(nullptr);
  // Lets a track that begins, or goes on, after a pause keep its time.
  if (container_.is_mp4()) av_opt_set(context_->priv_data, "movflags", "+frag_discont", 0);
  io_->flush();
  check(0);
  if (!std::exchange(has_flushed_, true) && options_.on_playable) options_.on_playable();
}

void ContainerWriter::close() {
  for (Stream& stream : streams_) {
    if (stream.held) send(std::exchange(stream.held, nullptr).get());
  }
  is_open_ = false;
  forget_complaint();
  const int status = av_write_trailer(context_.get());
  if (io_) io_->flush();
  check(status);
  if (io_ && !has_flushed_ && options_.on_playable) options_.on_playable();
}

void ContainerWriter::check(int status) const {
  const int error = io_ ? io_->error() : 0;
  if (error == 0 && status >= 0) return;
  if (error != 0 && options_.on_write_error) options_.on_write_error(error);
  const std::string message =
      framelane::without_passwords(fmt::format("cannot write '{}'", options_.name)) + ": " +
      explain(error != 0 ? AVERROR(error) : status);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
    throw FatalError("E660", message,
                     "Make room on the disk. What was flushed before still plays.");
  }
  throw Error("E660", message);
}

}  // namespace framelane::video
