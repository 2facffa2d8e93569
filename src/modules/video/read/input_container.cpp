#include "modules/video/read/input_container.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "framelane/diagnostic.h"
#include "modules/video/av/damage_watch.h"
#include "modules/video/av/nal_units.h"
#include "modules/video/read/track_description.h"

namespace framelane::video {
namespace {

/// With no `file` among them, nothing that a server sends can name one.
constexpr const char* kNetworkProtocols =
    "http,https,httpproxy,tcp,tls,crypto,udp,rtp,srtp,rtmp,rtmps,srt";
constexpr int64_t kTransportPacketBytes = 188;
constexpr int64_t kCamcorderPacketBytes = 192;

std::span<AVStream*> streams_of(const AVFormatContext& context) {
  return {context.streams, context.nb_streams};
}

/// All that FFmpeg learns of a path: the extension, which settles doubts about raw streams.
std::string name_hint(const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension();
  return extension.find_first_of("%:*?[{") == std::string::npos ? "video" + extension : "video";
}

bool is_picture_file(const AVFormatContext& context) {
  const std::string_view format = context.iformat->name;
  const AVOutputFormat* by_name = av_guess_format(nullptr, context.url, nullptr);
  return format == "image2" || (format.ends_with("_pipe") && by_name != nullptr &&
                                std::string_view(by_name->name) == "image2");
}

/// FFmpeg also offers cover art, and drawings of text files, as video.
bool is_moving_picture(const AVStream& stream) {
  constexpr std::array kText{AV_CODEC_ID_ANSI, AV_CODEC_ID_BINTEXT, AV_CODEC_ID_XBIN,
                             AV_CODEC_ID_IDF};
  return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) == 0 &&
         std::ranges::count(kText, stream.codecpar->codec_id) == 0;
}

auto merit_as_video(const AVStream* stream) {
  return std::tuple(is_moving_picture(*stream), (stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                    int64_t{stream->codecpar->width} * stream->codecpar->height);
}

bool is_sound(const AVStream* stream) { return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO; }

bool index_reaches_past(AVStream* stream, int64_t size) {
  const int count = avformat_index_get_entries_count(stream);
  if (count == 0 || stream->discard == AVDISCARD_ALL) return false;
  const AVIndexEntry& last = *avformat_index_get_entry(stream, count - 1);
  return last.pos + last.size > size;
}

Error cut_short() {
  return {std::string(kTruncatedVideo), "the video is truncated; it was read up to the cut",
          "Copy or export the file again."};
}

}  // namespace

InputContainer::InputContainer(const DemuxerOptions& options) : options_(options) {
  if (!options.is_url) bytes_.emplace(options.path, options.should_give_up);
  int status = open();
  // FFmpeg gives up on a file that ends within a fragment's header, unless it meets that in turn.
  if (status < 0 && bytes_ && !is_pipe() && bytes_->is_fragmented_mp4()) {
    bytes_.emplace(options.path, options.should_give_up).context()->seekable = 0;
    has_broken_fragment_ = true;
    status = open();
  }
  check_opened(status);
  if (is_picture_file(*context_)) {
    throw Error("E651", "the file is a picture; expected a video", "Read it with FileReader.");
  }
  if ((context_->ctx_flags & AVFMTCTX_NOHEADER) == 0) choose_video();
}

int InputContainer::open() {
  Options settings = options_.options;
  // A file may be a playlist in disguise, and so opens nothing else.
  settings.try_emplace("protocol_whitelist", bytes_ ? "none" : kNetworkProtocols);
  Dictionary dictionary(settings);
  AVFormatContext* context = allocated(avformat_alloc_context());
  if (bytes_) context->pb = bytes_->context();
  context->interrupt_callback = {[](void* self) {
                                   const auto& ask =
                                       static_cast<InputContainer*>(self)->options_.should_give_up;
                                   return ask && ask() ? 1 : 0;
                                 },
                                 this};
  const std::string name = bytes_ ? name_hint(options_.path) : options_.path;
  forget_complaint();
  const DamageWatch watch(*context);
  const int status = avformat_open_input(&context, name.c_str(), nullptr, dictionary.get());
  context_.reset(context);
  if (status >= 0 && watch.has_seen_damaged_start() && options_.on_damage) options_.on_damage();
  return status;
}

void InputContainer::check_opened(int status) const {
  if (bytes_ && bytes_->is_empty()) {
    throw Error("E651", "the file is empty; expected a video", "Copy or export it again.");
  }
  if (status >= 0) return;
  if (!bytes_) {
    throw Error("E650", "cannot open the video: " + explain(status),
                "Check the address, and that the server is running.");
  }
  throw Error("E651", "the file is no video that can be read: " + explain(status), advice());
}

std::string InputContainer::advice() const {
  if (!bytes_) return "Check the server and the network.";
  return is_pipe() ? "Send a whole video that can be streamed: Matroska, TS or fragmented MP4."
                   : "Check that it is a whole video, and no playlist.";
}

void InputContainer::choose_video() {
  const auto streams = streams_of(*context_);
  const auto best = std::ranges::max_element(streams, {}, merit_as_video);
  if (best == streams.end() || !is_moving_picture(**best)) {
    throw Error("E652",
                std::ranges::any_of(streams, is_sound) ? "it has only sound; expected a video"
                                                       : "it has no video track",
                "Name a file or a stream that has moving pictures.");
  }
  video_index_ = (*best)->index;
}

void InputContainer::inspect() {
  forget_complaint();
  const DamageWatch watch(*context_);
  const int status = avformat_find_stream_info(context_.get(), nullptr);
  if (watch.has_seen_damage() && options_.on_damage) options_.on_damage();
  if (status < 0 || (options_.should_give_up && options_.should_give_up())) {
    throw Error("E654", "cannot read the video: " + explain(status < 0 ? status : AVERROR_EXIT),
                advice());
  }
  choose_video();
  for (AVStream* stream : streams_of(*context_)) {
    if (stream != &video() && !is_wanted_sound(*stream)) stream->discard = AVDISCARD_ALL;
  }
  // FFmpeg can tell the display order of the older codecs, whose B-frames are never references.
  const AVCodecID codec = video().codecpar->codec_id;
  if (video().codecpar->video_delay > 0 && !has_nal_units(codec)) {
    context_->flags |= AVFMT_FLAG_GENPTS;
  }
}

bool InputContainer::is_wanted_sound(const AVStream& stream) const {
  return options_.sound && is_sound(&stream) && stream.codecpar->sample_rate > 0;
}

std::vector<std::shared_ptr<Track>> InputContainer::describe_tracks() const {
  std::vector<std::shared_ptr<Track>> tracks;
  for (AVStream* stream : streams_of(*context_)) {
    const bool is_wanted = stream == &video() || is_wanted_sound(*stream);
    tracks.push_back(is_wanted ? describe_track(*context_, *stream) : nullptr);
  }
  return tracks;
}

std::optional<int64_t> InputContainer::duration_ns() const {
  if (context_->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) return std::nullopt;
  if (video().duration > 0) return to_nanoseconds(video().duration, video().time_base);
  if (context_->duration > 0) return to_nanoseconds(context_->duration, {1, AV_TIME_BASE});
  return std::nullopt;
}

int64_t InputContainer::size() const {
  if (bytes_) return bytes_->size();
  return context_->pb != nullptr ? avio_size(context_->pb) : -1;
}

int InputContainer::read_next(AVPacket& packet) {
  while (true) {
    const int64_t before = context_->pb != nullptr ? avio_tell(context_->pb) : 0;
    const int status = av_read_frame(context_.get(), &packet);
    const bool can_go_on =
        status == AVERROR(EAGAIN) || (status == AVERROR_INVALIDDATA && times_may_jump());
    if (!can_go_on || context_->pb == nullptr || avio_tell(context_->pb) <= before) return status;
  }
}

AvPacket InputContainer::read() {
  AvPacket packet = new_packet();
  forget_complaint();
  const DamageWatch watch(*context_);
  int status = read_next(*packet);
  if (watch.has_seen_damage() && options_.on_damage) options_.on_damage();
  AVIOContext* bytes = context_->pb;
  if (status >= 0) {
    const bool is_partial = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0 && !times_may_jump() &&
                            bytes != nullptr && bytes->eof_reached != 0;
    if (is_partial && bytes->error == 0) throw cut_short();
    if (packet->pos >= 0) last_position_ = packet->pos;
    return packet;
  }
  if (bytes != nullptr && bytes->error < 0) {
    status = bytes->error;
  } else if (is_cut_short()) {
    throw cut_short();
  }
  if (status == AVERROR_EOF) return nullptr;
  throw Error("E654", "cannot read the rest of the video: " + explain(status), advice());
}

bool InputContainer::is_cut_short() const {
  const int64_t length = size();
  if (length <= 0) return false;
  if (int64_t unit = 0; std::string_view(context_->iformat->name) == "mpegts") {
    av_opt_get_int(context_.get(), "ts_packetsize", AV_OPT_SEARCH_CHILDREN, &unit);
    return (unit == kTransportPacketBytes || unit == kCamcorderPacketBytes) &&
           last_position_ >= 0 && (length - last_position_) % unit != 0;
  }
  const auto is_cut = [length](AVStream* stream) { return index_reaches_past(stream, length); };
  if (bytes_ && (bytes_->promised_size() > length || bytes_->has_ended_within_box())) return true;
  return has_broken_fragment_ || std::ranges::any_of(streams_of(*context_), is_cut);
}

bool InputContainer::seek(int64_t time_ns) {
  return av_seek_frame(context_.get(), video_index_, to_ticks(time_ns, video().time_base),
                       AVSEEK_FLAG_BACKWARD) >= 0;
}

}  // namespace framelane::video
