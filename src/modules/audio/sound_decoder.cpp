#include "modules/audio/sound_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/property_specs.h"
#include "core/text.h"
#include "modules/video/av/damage_watch.h"

namespace framelane::audio {
namespace {

constexpr int64_t kLongestPaddingNs = 250'000'000;
/// A century. A later time is damage.
constexpr double kLatestSeconds = 3.2e9;
/// Programs that write WAV to a pipe claim this length or more, since they cannot know it.
constexpr uint32_t kOpenLength = 0x7FFF0000;

/// The narrowest that loses nothing, but for 64-bit samples.
ElementType element_for(int format) {
  switch (av_get_packed_sample_fmt(static_cast<AVSampleFormat>(format))) {
    case AV_SAMPLE_FMT_U8:
    case AV_SAMPLE_FMT_S16:
      return ElementType::I16;
    case AV_SAMPLE_FMT_S32:
      return ElementType::I32;
    default:
      return ElementType::F32;
  }
}

SoundShape shape_for(int format, int sample_rate, const AVChannelLayout& layout) {
  const SoundShape shape{element_for(format), sample_rate, layout.nb_channels,
                         layout.order == AV_CHANNEL_ORDER_NATIVE ? layout.u.mask : 0};
  check_limits(shape);
  return shape;
}

/// Whether bytes with the extension of raw samples are a sound file after all.
bool starts_with_header(AVIOContext* bytes) {
  std::array<char, 4> magic{};
  const int count = avio_read(bytes, reinterpret_cast<uint8_t*>(magic.data()), magic.size());
  avio_seek(bytes, 0, SEEK_SET);
  const std::string_view start(magic.data(), std::max(count, 0));
  return start == "RIFF" || start == "fLaC" || start == "OggS";
}

auto merit_as_sound(const AVStream* stream) {
  return std::pair(stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO,
                   (stream->disposition & AV_DISPOSITION_DEFAULT) != 0);
}

[[noreturn]] void throw_unreadable(const std::string& reason) {
  throw Error("E960", "the file is no sound that can be read: " + reason,
              "Check that it is whole, and no playlist. Name raw samples .pcm.");
}

}  // namespace

std::vector<PropertySpec> raw_sound_properties() {
  return {integer_property("raw_sample_rate", 16'000, kLowestRate, kHighestRate,
                           "Of .pcm and .raw files, which hold 16-bit samples with no header."),
          integer_property("raw_channels", 1, 1, kMostChannels, "Of .pcm and .raw files.")};
}

SoundDecoder::SoundDecoder(AVIOContext* bytes, const Source& source, const Properties& properties)
    : bytes_(bytes) {
  open_container(source, properties);
  const std::span streams(container_->streams, container_->nb_streams);
  const auto best = std::ranges::max_element(streams, {}, merit_as_sound);
  if (best == streams.end() || !merit_as_sound(*best).first) {
    throw Error("E961", "the file has no sound track", "Name a sound file, or a video with sound.");
  }
  track_ = *best;
  for (AVStream* stream : streams) {
    if (stream != track_) stream->discard = AVDISCARD_ALL;
  }
  open_decoder();
}

void SoundDecoder::open_container(const Source& source, const Properties& properties) {
  // A file may be a playlist in disguise, and so opens nothing else.
  video::Options settings{{"protocol_whitelist", "none"}};
  const std::string extension = lower_case(source.extension);
  const bool is_raw = (extension == "pcm" || extension == "raw") && !starts_with_header(bytes_);
  if (is_raw) {
    settings["sample_rate"] = std::to_string(properties.integer("raw_sample_rate"));
    settings["ch_layout"] = fmt::format("{}C", properties.integer("raw_channels"));
  }
  const bool is_plain = extension.find_first_of("%:*?[{") == std::string::npos;
  const std::string name_hint = "sound." + (is_plain ? extension : "");

  AVFormatContext* container = video::allocated(avformat_alloc_context());
  container->pb = bytes_;
  video::Dictionary dictionary(settings);
  video::forget_complaint();
  const video::DamageWatch watch(*container);
  int status =
      avformat_open_input(&container, name_hint.c_str(),
                          is_raw ? av_find_input_format("s16le") : nullptr, dictionary.get());
  container_.reset(container);
  if (status >= 0) status = avformat_find_stream_info(container, nullptr);
  if (status < 0) throw_unreadable(avio_size(bytes_) == 0 ? "it is empty" : video::explain(status));
  has_damaged_start_ = watch.has_seen_damaged_start();
}

void SoundDecoder::open_decoder() {
  const AVCodecParameters& parameters = *track_->codecpar;
  const AVCodec* decoder = avcodec_find_decoder(parameters.codec_id);
  if (decoder == nullptr) {
    throw_unreadable(
        fmt::format("this FFmpeg does not decode {}", avcodec_get_name(parameters.codec_id)));
  }
  if (parameters.sample_rate == 0) throw_unreadable("it tells no sample rate");
  shape_ = shape_for(parameters.format, parameters.sample_rate, parameters.ch_layout);
  codec_.reset(video::allocated(avcodec_alloc_context3(decoder)));
  int status = avcodec_parameters_to_context(codec_.get(), &parameters);
  codec_->pkt_timebase = track_->time_base;
  if (status >= 0) status = avcodec_open2(codec_.get(), decoder, nullptr);
  if (status < 0) throw_unreadable(video::explain(status));
}

Frame SoundDecoder::read(const FrameInfo& info, StepContext& context) {
  while (true) {
    is_decoded_waiting_ = is_decoded_waiting_ || decode(info, context);
    if (!is_decoded_waiting_ && !resampler_) {
      check_end();
      return nullptr;
    }
    Payload samples = take_decoded(context);
    if (sample_count(samples) > 0) {
      return next_frame(info, std::move(samples), shape_.speakers, *clock_);
    }
  }
}

bool SoundDecoder::decode(const FrameInfo& info, StepContext& context) {
  while (true) {
    const int status = avcodec_receive_frame(codec_.get(), decoded_.get());
    if (status >= 0) return true;
    if (end_status_ != 0) return false;
    if (status != AVERROR(EAGAIN)) note_damage(info, context);
    if (!feed_decoder(info, context)) avcodec_send_packet(codec_.get(), nullptr);
  }
}

bool SoundDecoder::feed_decoder(const FrameInfo& info, StepContext& context) {
  const video::DamageWatch watch(*container_);
  do {
    av_packet_unref(packet_.get());
    end_status_ = std::min(av_read_frame(container_.get(), packet_.get()), 0);
  } while (end_status_ == 0 && packet_->stream_index != track_->index);
  if (has_damaged_start_ || watch.has_seen_damage()) note_damage(info, context);
  if (end_status_ != 0) return false;
  // An empty packet would tell the decoder that the file has ended.
  if (packet_->size > 0 && avcodec_send_packet(codec_.get(), packet_.get()) < 0) {
    note_damage(info, context);
  }
  return true;
}

void SoundDecoder::note_damage(const FrameInfo& info, StepContext& context) {
  if (std::exchange(has_warned_, true)) return;
  context.report({.severity = Severity::Warning,
                  .code = "W963",
                  .location = {.path = describe(info)},
                  .message = "a damaged part of the file was passed over, so sound is missing",
                  .fix = "Copy or export the file again."});
}

/// Or first what the resampler still holds, if that cannot take the waiting frame.
Payload SoundDecoder::take_decoded(StepContext& context) {
  const AVFrame& decoded = *decoded_;
  const SoundShape from = is_decoded_waiting_
                              ? shape_for(decoded.format, decoded.sample_rate, decoded.ch_layout)
                              : SoundShape{};
  if (resampler_ && (resampler_->from() != from || stored_format_ != decoded.format)) {
    Payload rest = resampler_->drain(context);
    resampler_.reset();
    return rest;
  }
  if (!std::exchange(has_shape_, true)) shape_ = from;
  if (!resampler_) resampler_.emplace(from, shape_, static_cast<AVSampleFormat>(decoded.format));
  stored_format_ = decoded.format;
  is_decoded_waiting_ = false;
  follow_time();
  return resampler_->convert(decoded.extended_data, decoded.nb_samples, context);
}

/// Times come from counting, except where sound starts late or is missing.
void SoundDecoder::follow_time() {
  if (!clock_) clock_.emplace(0, shape_.sample_rate);
  if (decoded_->pts == AV_NOPTS_VALUE) return;
  const int64_t start = container_->start_time != AV_NOPTS_VALUE ? container_->start_time : 0;
  const double seconds = static_cast<double>(decoded_->pts) * av_q2d(track_->time_base) -
                         static_cast<double>(start) / AV_TIME_BASE;
  if (!(seconds > 0 && seconds < kLatestSeconds)) return;
  const auto time_ns = static_cast<int64_t>(seconds * 1e9);
  if (time_ns > clock_->now() && !clock_->continues_at(time_ns)) {
    clock_.emplace(time_ns, shape_.sample_rate);
  }
}

void SoundDecoder::check_end() const {
  const int status = bytes_->error < 0 ? bytes_->error : end_status_;
  if (bytes_->error >= 0 && is_cut_short()) {
    throw Error("E962", "the file is truncated; it was read up to the cut",
                "Copy or export it again.");
  }
  if (status != AVERROR_EOF) {
    throw Error("E962", "cannot read the rest of the file: " + video::explain(status),
                "Copy or export it again.");
  }
  if (!clock_) throw Error("E961", "the sound track has no samples", "Record or export it again.");
}

bool SoundDecoder::is_cut_short() const {
  const std::string_view format = container_->iformat->name;
  if (format == "wav") {
    if (bytes_->seekable == 0 || avio_seek(bytes_, 0, SEEK_SET) != 0) return false;
    if (avio_rl32(bytes_) != MKTAG('R', 'I', 'F', 'F')) return false;
    const uint32_t length = avio_rl32(bytes_);
    return length < kOpenLength && length > avio_size(bytes_);
  }
  if (format.starts_with("mov,")) {
    const int count = avformat_index_get_entries_count(track_);
    const AVIndexEntry* last = avformat_index_get_entry(track_, count - 1);
    return bytes_->seekable != 0 && last != nullptr && last->pos + last->size > avio_size(bytes_);
  }
  // Other containers tell the length of their longest track, or leave FFmpeg to guess.
  const bool tells_length = (format == "flac" || format == "mp3") &&
                            container_->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE;
  return tells_length && track_->duration > 0 &&
         (clock_ ? clock_->now() : 0) + kLongestPaddingNs <
             video::to_nanoseconds(track_->duration, track_->time_base);
}

}  // namespace framelane::audio
