#include "modules/video/write/muxer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/passwords.h"
#include "modules/video/write/container_writer.h"
#include "modules/video/write/interleaver.h"
#include "modules/video/write/sound_fitter.h"
#include "modules/video/write/video_fitter.h"

namespace framelane::video {
namespace {

/// Sound that ends up to this long before the first picture primes its decoder.
constexpr int64_t kLeadInNs = 50'000'000;

/// The packets that come before a container's header can be written.
struct Opening {
  std::vector<Interleaver::Entry> entries;
  size_t bytes = 0;
  std::optional<int64_t> first_picture_ns;
  bool has_hidden_pictures = false;

  /// Returns whether the first picture is known: none is shown before it is decoded.
  bool add(Interleaver::Entry entry) {
    const Packet& packet = entries.emplace_back(std::move(entry)).packet;
    bytes += bytes_held_by(packet);
    if (packet.is_video() && packet.is_hidden()) has_hidden_pictures = true;
    if (packet.is_video() && !packet.is_hidden()) {
      first_picture_ns = std::min(first_picture_ns.value_or(INT64_MAX), shown_at(packet));
    }
    return bytes > Interleaver::kMostBytes ||
           (packet.is_video() && decoded_at(packet) >= first_picture_ns.value_or(INT64_MAX));
  }

  /// When the first picture is shown, or sound is first heard well before that.
  int64_t start_ns(bool keeps_early_sound) const {
    const int64_t picture = first_picture_ns.value_or(shown_at(entries.front().packet));
    const auto is_heard = [](const auto& entry) {
      return entry.lane > 0 && !entry.packet.is_hidden();
    };
    const auto heard = std::ranges::find_if(entries, is_heard);
    const bool sound_leads =
        heard != entries.end() && shown_at(heard->packet) < picture - kLeadInNs;
    return keeps_early_sound && sound_leads ? shown_at(heard->packet) : picture;
  }

  /// The latest time up to `start` that leaves no time below zero which may not be there.
  int64_t zero_ns(int64_t start, NegativeTimes allowed) const {
    if (allowed == NegativeTimes::Any) return start;
    for (const auto& [packet, lane] : entries) {
      start =
          std::min(start, allowed == NegativeTimes::None ? decoded_at(packet) : shown_at(packet));
    }
    return start;
  }
};

}  // namespace

class Muxer::State {
 public:
  explicit State(MuxerOptions options)
      : options_(std::move(options)),
        container_(container_for_muxer(options_.container)),
        interleaver_(options_.sound) {}

  bool has_video() const { return video_.has_value(); }

  bool can_continue_with(const Packet& packet) const {
    if (!video_ || !packet.is_video()) return true;
    return packet.track->parameters->codec_id == video_->parameters().codec_id &&
           !(packet.is_key() && changes_size(packet, video_->parameters()));
  }

  void write(const Packet& packet) {
    if (packet.is_video() && !accept_video(packet)) return;
    interleaver_.push(packet);
    pass_on(false);
  }

  void close() {
    if (!video_) return;
    pass_on(true);
    if (!writer_) open(true);
    for (Sound& sound : sounds_) write_sound(sound, nullptr);
    if (interleaver_.has_stray_sound()) warn_of_lost_sound("it belongs to no track of the video");
    writer_->close();
  }

 private:
  struct Sound {
    std::optional<SoundFitter> fitter;  // Unset for a track that is left out.
    int stream = 0;
  };

  bool accept_video(const Packet& packet) {
    const AVCodecID codec = packet.track->parameters->codec_id;
    if (video_ ? codec != video_->parameters().codec_id : !container_.holds(codec_name(codec))) {
      throw Error("E661",
                  fmt::format("'{}' cannot hold {} video{}", name(), codec_name(codec),
                              video_ ? " after that of another codec" : ""),
                  fmt::format("Set codec={} to encode it anew.", container_.video.front()));
    }
    if (packet.data->size <= 0) return false;
    if (video_ || !packet.is_key()) return has_video();
    AvParameters parameters = describe_video(packet);
    if (!parameters) return false;
    track_ = packet.track;
    video_.emplace(std::move(parameters), track_, container_);
    return true;
  }

  void pass_on(bool at_end) {
    while (std::optional<Interleaver::Entry> entry = interleaver_.pop(at_end)) {
      if (writer_) {
        write_entry(*entry);
      } else if (opening_.add(*std::move(entry))) {
        open(at_end);
      }
    }
  }

  void open(bool at_end) {
    const int64_t start = opening_.start_ns(options_.keeps_early_sound);
    std::erase_if(opening_.entries, [&](const Interleaver::Entry& entry) {
      const Packet& packet = entry.packet;
      const int64_t duration = to_nanoseconds(packet.data->duration, packet.track->time_base);
      return entry.lane > 0 && shown_at(packet) + duration < start - kLeadInNs;
    });
    zero_ns_ = opening_.zero_ns(start, container_.negative_times);
    writer_.emplace(options_, zero_ns_, !opening_.has_hidden_pictures);
    writer_->add_stream(video_->parameters(), *track_);
    if (track_->orientation != 1 && !writer_->keeps_orientation()) {
      report(Severity::Warning, "W664",
             fmt::format("{} cannot say that the pictures are turned or mirrored", container_.name),
             "Write MP4, or set codec to encode them upright.");
    }
    if (options_.sound) {
      for (const auto& track : track_->side_tracks) add_sound(track, at_end);
    }
    writer_->write_header();
    for (const auto& entry : std::exchange(opening_, {}).entries) write_entry(entry);
  }

  void add_sound(const std::shared_ptr<const Track>& track, bool at_end) {
    Sound& sound = sounds_.emplace_back();
    const size_t lane = sounds_.size();
    const auto opens = std::ranges::find(opening_.entries, lane, &Interleaver::Entry::lane);
    const Packet* first =
        opens != opening_.entries.end() ? &opens->packet : interleaver_.peek(lane);
    if (first == nullptr && at_end) return;
    try {
      sound.fitter.emplace(track, first, container_);
    } catch (const Error& error) {
      return warn_of_lost_sound(error.diagnostic().message);
    }
    sound.stream = writer_->add_stream(sound.fitter->parameters(), *track);
    if (!sound.fitter->transcodes()) return;
    report(Severity::Info, "I_SOUND_ENCODED",
           fmt::format("the {} sound is encoded anew as {}, which {} can hold",
                       codec_name(track->parameters->codec_id), container_.sound.front(),
                       container_.name));
  }

  void write_entry(const Interleaver::Entry& entry) {
    const auto& [packet, lane] = entry;
    if (lane == 0) return write_video(packet);
    Sound* sound = lane <= sounds_.size() ? &sounds_[lane - 1] : nullptr;
    if (sound == nullptr || (sound->fitter && !sound->fitter->takes(*packet.track))) {
      return warn_of_lost_sound("it changes its form in mid-stream");
    }
    write_sound(*sound, &packet);
  }

  void write_video(const Packet& packet) {
    if (packet.is_hidden() && !(writer_->hides_early_pictures() && shown_at(packet) < zero_ns_)) {
      report(Severity::Warning, "W665",
             "some pictures outside the range are shown too, because others are decoded from them",
             "Set codec to encode the range anew, which cuts exactly.");
    }
    AvPacket data = video_->fit(packet);
    if (!data) return report(Severity::Warning, "W666", "a damaged packet of video is left out");
    data->time_base = packet.track->time_base;
    writer_->write(0, std::move(data));
  }

  void write_sound(Sound& sound, const Packet* packet) {
    if (!sound.fitter) return;
    for (AvPacket& data : sound.fitter->fit(packet)) writer_->write(sound.stream, std::move(data));
  }

  void warn_of_lost_sound(const std::string& reason) {
    report(Severity::Warning, "W662", "sound is left out: " + reason,
           "Write a container that holds it, such as .mkv, or set audio=false.");
  }

  void report(Severity severity, const char* code, std::string message, std::string fix = {}) {
    if (!options_.report || !reported_.insert(code).second) return;
    options_.report({severity, code, {.path = name()}, std::move(message), std::move(fix)});
  }

  std::string name() const { return framelane::without_passwords(options_.name); }

  const MuxerOptions options_;
  const Container& container_;
  Interleaver interleaver_;
  std::shared_ptr<const Track> track_;  // Of the first key frame.
  std::optional<VideoFitter> video_;
  std::vector<Sound> sounds_;  // One for each side track.
  Opening opening_;
  int64_t zero_ns_ = 0;
  std::optional<ContainerWriter> writer_;
  std::set<std::string> reported_;
};

Muxer::Muxer(MuxerOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Muxer::~Muxer() = default;
bool Muxer::has_video() const { return state_->has_video(); }
bool Muxer::can_continue_with(const Packet& packet) const {
  return state_->can_continue_with(packet);
}
void Muxer::write(const Packet& packet) { state_->write(packet); }
void Muxer::close() { state_->close(); }

}  // namespace framelane::video
