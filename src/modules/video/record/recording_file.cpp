#include "modules/video/record/recording_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "modules/io/posix_file.h"
#include "modules/video/av/bitstream_filter.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

/// Allows for pictures that are shown before the next file's first key frame.
constexpr int64_t kWidestSeamNs = kSecondNs;
constexpr int64_t kLongestSoundLagNs = 5 * kSecondNs;
constexpr int64_t kLongestFileNs = 100'000'000 * kSecondNs;

bool has_recorder(const std::string& path) {
  const io::Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return file && is_being_written(file.get());
}

bool is_same_form(const std::shared_ptr<const Track>& one,
                  const std::shared_ptr<const Track>& other) {
  const auto form = [](const Track& track) {
    const AVCodecParameters& codec = *track.parameters;
    return std::tuple(codec.codec_id, codec.width, codec.height, codec.sample_rate,
                      codec.ch_layout.nb_channels, track.time_base.num, track.time_base.den,
                      track.orientation);
  };
  return form(*one) == form(*other) &&
         std::ranges::equal(headers_of(*one->parameters), headers_of(*other->parameters)) &&
         std::ranges::equal(one->side_tracks, other->side_tracks, is_same_form);
}

/// The track of `stand_in` that has the place which `track` has in `video`.
std::shared_ptr<const Track> counterpart(const std::shared_ptr<const Track>& track,
                                         const std::shared_ptr<const Track>& video,
                                         const std::shared_ptr<const Track>& stand_in) {
  if (track == video) return stand_in;
  const auto side = std::ranges::find(video->side_tracks, track);
  if (side == video->side_tracks.end()) return track;
  return stand_in->side_tracks[side - video->side_tracks.begin()];
}

}  // namespace

std::unique_ptr<RecordingFile> RecordingFile::open(const Recording& recording,
                                                   RecordingOptions options) {
  auto file = std::make_unique<RecordingFile>(recording, std::move(options));
  try {
    file->open_demuxer();
    return file;
  } catch (const Error& error) {
    std::error_code ignored;
    file->report(
        std::filesystem::exists(recording.path, ignored)
            ? error
            : Error(Diagnostic{.severity = Severity::Warning,
                               .code = "W692",
                               .message = "the recording was deleted before it could be read"}));
    return nullptr;
  }
}

RecordingFile::RecordingFile(Recording recording, RecordingOptions options)
    : recording_(std::move(recording)), options_(std::move(options)) {}

void RecordingFile::open_demuxer() {
  std::error_code error;
  was_being_written_ = has_recorder(recording_.path);
  size_ = std::filesystem::file_size(recording_.path, error);
  if (error) throw Error("E691", "it is no regular file", "Move it out of the tree.");
  const auto adjust = [this](Track& track) {
    track.autorotate = options_.autorotate;
    track.backwards = options_.backwards;
  };
  auto demuxer =
      std::make_unique<Demuxer>(DemuxerOptions{.path = std::filesystem::path(".") / recording_.path,
                                               .sound = options_.sound && !options_.backwards,
                                               .adjust_track = adjust,
                                               .on_damage = [this] { warn_of_damage(); }});
  const AVCodecID codec = demuxer->video()->parameters->codec_id;
  if (options_.codec != AV_CODEC_ID_NONE && codec != options_.codec) {
    was_being_written_ = false;
    throw Error("E692",
                fmt::format("the video is {}, but outputFormat asks for {}", codec_name(codec),
                            codec_name(options_.codec)),
                "Leave outputFormat out, to read any codec.");
  }
  if (!video_ || !is_same_form(video_, demuxer->video())) video_ = demuxer->video();
  demuxer_ = std::move(demuxer);
  has_ended_ = false;
}

void RecordingFile::warn_of_damage() const {
  if (!options_.on_trouble) return;
  options_.on_trouble(recording_,
                      {.severity = Severity::Warning,
                       .code = "W654",
                       .message = "a damaged part was passed over, so frames may be missing"});
}

void RecordingFile::report(const Error& error) {
  has_ended_ = true;
  if (was_being_written_ || !options_.on_trouble || std::exchange(has_reported_, true)) return;
  options_.on_trouble(recording_, error.diagnostic());
}

int64_t RecordingFile::offset_ns() const {
  const AVRational base = video_->time_base;
  return to_nanoseconds(to_ticks(recording_.start_ns - demuxer_->start_ns(), base), base);
}

int64_t RecordingFile::stated_end_ns() const {
  return start_ns() + std::min(demuxer_->duration_ns().value_or(0), kLongestFileNs);
}

std::optional<Packet> RecordingFile::read() try {
  while (!has_ended_) {
    std::optional<Packet> packet = demuxer_->read();
    if (!packet && !has_met_picture_) {
      throw Error("E652", "its video track has no pictures", "Move it out of the tree.");
    }
    if (!packet) break;
    // What comes before the first key frame is never shown.
    if (packet->is_video() && !std::exchange(has_met_picture_, true) && !packet->is_key()) {
      warn_of_damage();
    }
    const int stream = packet->data->stream_index;
    const auto resumed = resumed_after_dts_.find(stream);
    if (resumed != resumed_after_dts_.end() && packet->data->dts <= resumed->second) continue;
    last_dts_[stream] = packet->data->dts;
    packet->track = counterpart(packet->track, demuxer_->video(), video_);
    shift_times(*packet, offset_ns());
    if (packet->is_video() && shown_at(*packet) >= latest_picture_ns_.value_or(INT64_MIN)) {
      latest_picture_ns_ = shown_at(*packet);
      end_ns_ = shown_until(*packet);
    }
    return packet;
  }
  has_ended_ = true;
  return std::nullopt;
} catch (const Error& error) {
  report(error);
  return std::nullopt;
}

void RecordingFile::seek(int64_t time_ns) try {
  has_ended_ = false;
  last_dts_.clear();
  resumed_after_dts_.clear();
  latest_picture_ns_.reset();
  demuxer_->seek(std::clamp(time_ns, start_ns() - kSecondNs, start_ns() + kLongestFileNs) -
                 offset_ns());
} catch (const Error& error) {
  report(error);
}

bool RecordingFile::continue_from(const RecordingFile& earlier) {
  const bool continues = earlier.has_ended_ && earlier.latest_picture_ns_ &&
                         recording_.start_ns > *earlier.latest_picture_ns_ &&
                         recording_.start_ns - earlier.end_ns_ < kWidestSeamNs &&
                         is_same_form(video_, earlier.video_);
  if (continues) video_ = earlier.video_;
  return continues;
}

bool RecordingFile::resume() try {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(recording_.path, error);
  if (error || size <= size_) return false;
  open_demuxer();
  resumed_after_dts_ = last_dts_;
  if (latest_picture_ns_) demuxer_->seek(*latest_picture_ns_ - kLongestSoundLagNs - offset_ns());
  return true;
} catch (const Error& error) {
  report(error);
  return false;
}

}  // namespace framelane::video
