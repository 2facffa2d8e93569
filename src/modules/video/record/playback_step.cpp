#include "modules/video/record/playback_step.h"

#include <algorithm>
#include <utility>

#include "modules/io/paths.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/live/wall_clock.h"
#include "modules/video/read/pacer.h"
#include "modules/video/record/start_codes.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

/// A call that finds nothing to send ends after these, so that a stop is not kept waiting.
constexpr int kMostStepsInOneCall = 64;

std::shared_ptr<const Source> source_of(const Catalog& catalog) {
  const std::string path =
      catalog.named_file() ? catalog.named_file()->path : catalog.origin().native();
  if (catalog.named_file()) {
    const io::PathParts parts = io::split_path(path);
    return std::make_shared<Source>(Source{
        .path = path, .name = std::string(parts.stem), .extension = std::string(parts.extension)});
  }
  const std::string name = spelled_out(path).filename();
  return std::make_shared<Source>(Source{.path = path, .name = name, .extension = "mp4"});
}

class PlaybackStep final : public Step {
 public:
  PlaybackStep(Catalog catalog, PlaybackOptions options)
      : catalog_(std::move(catalog)),
        options_(std::move(options)),
        info_{.stream = options_.stream, .source = source_of(catalog_)} {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  bool produce(StepContext& context) override {
    context_ = &context;
    try {
      if (!player_) begin();
      if (advance()) return true;
    } catch (const Error&) {
      context.fail(info_, diagnose_current_exception());
    }
    context.emit_event({EventKind::EndStream, info_});
    return false;
  }

  bool on_command(const Command& command, StepContext& context) override {
    if (command.name != "seek") return false;
    context_ = &context;
    const std::optional<Moment> time = read_moment(command.arguments, "time");
    if (!time) throw Error("E690", "seek needs a 'time'", "Give it as start is given.");
    if (!player_) begin();
    catalog_.refresh();
    const int64_t time_ns = time->resolve(start_ns_, position_ns_);
    TimeRange rest = range_;
    if (is_backwards()) {
      rest.to_ns = std::min(time_ns + kMillisecondNs, range_.to_ns.value_or(INT64_MAX));
    } else {
      rest.from_ns = std::max(time_ns, range_.from_ns.value_or(INT64_MIN));
    }
    play(rest, std::nullopt);
    position_ns_ = time_ns;
    pass_is_excused_ = true;
    pacer_.restart();
    due_ = {};
    return true;
  }

 private:
  bool is_backwards() const { return options_.player.file.backwards; }

  void begin() {
    context_->emit_event({EventKind::BeginStream, info_});
    const std::optional<Recording> first =
        catalog_.named_file() ? catalog_.named_file() : catalog_.at(0);
    start_ns_ = first ? first->start_ns : wall_clock_now();
    const auto resolve = [this](const std::optional<Moment>& moment) -> std::optional<int64_t> {
      if (!moment) return std::nullopt;
      return moment->resolve(start_ns_, moment->base == Moment::Base::Present ? find_end() : 0);
    };
    range_ = {resolve(options_.range.from), resolve(options_.range.to)};
    position_ns_ = range_.from_ns.value_or(start_ns_);
    play_whole_range();
  }

  int64_t find_end() const {
    const std::vector<Recording>& all = catalog_.recordings();
    for (auto recording = all.rbegin(); recording != all.rend(); ++recording) {
      if (const auto file = RecordingFile::open(*recording, {})) return file->stated_end_ns();
    }
    return start_ns_;
  }

  void play_whole_range() {
    const bool has_near_end =
        is_backwards() ? range_.to_ns.has_value() : range_.from_ns.has_value();
    play(range_, has_near_end ? std::nullopt : catalog_.named_file());
    pass_has_pictures_ = false;
    pass_is_excused_ = false;
  }

  void play(const TimeRange& range, std::optional<Recording> first) {
    PlayerOptions options = options_.player;
    options.range = range;
    options.first = std::move(first);
    options.file.on_trouble = std::bind_front(&PlaybackStep::report_trouble, this);
    // What the last player took of the budget, and did not send, is free again.
    if (options.budget) options.budget = std::make_shared<uint64_t>(pictures_left());
    player_ = is_backwards() ? make_backward_player(catalog_, std::move(options))
                             : make_forward_player(catalog_, std::move(options));
    waiting_.reset();
  }

  uint64_t pictures_left() const {
    return options_.player.budget ? *options_.player.budget - info_.index : UINT64_MAX;
  }

  /// Sends up to and with the next shown picture. False at the end.
  bool advance() {
    for (int step = 0; step < kMostStepsInOneCall && !context_->stop_requested(); ++step) {
      if (Pacer::Clock::now() < due_) {
        Pacer::nap_towards(due_);
        return true;
      }
      if (waiting_) {
        if (send(*std::exchange(waiting_, std::nullopt))) return true;
        continue;
      }
      Player::Item item = player_->next();
      if (auto* packet = std::get_if<Packet>(&item)) {
        schedule(std::move(*packet));
      } else if (const auto* jump = std::get_if<Player::Jump>(&item)) {
        start_run(jump->time_ns);
      } else if (std::get<Player::Rest>(item) == Player::Rest::Waiting) {
        due_ = Pacer::Clock::now() +
               std::chrono::duration_cast<Pacer::Clock::duration>(options_.follow_interval);
      } else if (std::get<Player::Rest>(item) == Player::Rest::Ended && !turn_round()) {
        return false;
      }
    }
    return true;
  }

  /// Returns whether there is another pass.
  bool turn_round() {
    if (!pass_has_pictures_ && !pass_is_excused_ && !has_failed_) {
      throw Error("E694", "no picture was recorded in the range from start to end",
                  "Check the times. A file outside a tree has no date, and counts from 0.");
    }
    if (!options_.loops || pictures_left() == 0 || !(pass_has_pictures_ || pass_is_excused_)) {
      return false;
    }
    play_whole_range();
    return true;
  }

  void start_run(int64_t time_ns) {
    if (std::exchange(run_has_packets_, false)) context_->emit_event({EventKind::Flush, info_});
    run_start_ns_ = time_ns;
    if (!live_zero_ns_) live_zero_ns_ = wall_clock_now();
    run_live_start_ns_ = *live_zero_ns_ + played_ns_;
  }

  /// The pace goes by the pictures' durations, so the gaps between recordings take no time.
  void schedule(Packet packet) {
    if (is_shown_picture(packet)) {
      if (options_.realtime) due_ = pacer_.due(played_ns_);
      played_ns_ += shown_until(packet) - shown_at(packet);
    }
    waiting_ = std::move(packet);
  }

  /// Returns whether it is a shown picture.
  bool send(Packet packet) {
    const bool is_shown = is_shown_picture(packet);
    if (is_shown) position_ns_ = shown_at(packet);
    if (options_.gives_live_times) give_live_time(packet);
    if (packet.is_video() && options_.player.file.codec == AV_CODEC_ID_H264) {
      start_codes_.convert(packet);
    }
    context_->emit(to_frame(std::move(packet), info_));
    info_.index += is_shown ? 1 : 0;
    pass_has_pictures_ |= is_shown;
    run_has_packets_ = true;
    return is_shown;
  }

  void give_live_time(Packet& packet) const {
    if (!is_backwards()) return shift_times(packet, run_live_start_ns_ - run_start_ns_);
    // Mirrored, so that they rise once the decoder has reversed the run.
    const int64_t time_ns = run_live_start_ns_ + (run_start_ns_ - shown_at(packet));
    AVPacket& data = edit(packet);
    data.pts = to_ticks(time_ns, packet.track->time_base);
    data.dts = AV_NOPTS_VALUE;
  }

  /// A recorder that is killed may leave half a fragment, which is no fault of a tree.
  void report_trouble(const Recording& recording, Diagnostic diagnostic) {
    if (diagnostic.code == kTruncatedVideo && catalog_.is_dated()) {
      diagnostic = {.severity = Severity::Warning,
                    .code = "W692",
                    .message = "the recording is cut short; it was read up to the cut"};
    }
    if (diagnostic.severity == Severity::Warning) {
      diagnostic.location.path = recording.path;
      return context_->report(std::move(diagnostic));
    }
    FrameInfo file = info_;
    file.source = std::make_shared<Source>(Source{.path = recording.path});
    context_->fail(file, std::move(diagnostic));
    has_failed_ = true;
  }

  Catalog catalog_;
  const PlaybackOptions options_;
  FrameInfo info_;
  StepContext* context_ = nullptr;  // Of the call in progress.
  int64_t start_ns_ = 0;
  TimeRange range_;
  std::unique_ptr<Player> player_;
  int64_t position_ns_ = 0;
  bool pass_has_pictures_ = false;
  bool pass_is_excused_ = false;  // From having pictures, by a seek.
  bool has_failed_ = false;
  bool run_has_packets_ = false;

  Pacer pacer_;
  Pacer::Clock::time_point due_;
  std::optional<Packet> waiting_;
  int64_t played_ns_ = 0;
  std::optional<int64_t> live_zero_ns_;
  int64_t run_start_ns_ = 0;
  int64_t run_live_start_ns_ = 0;
  StartCodes start_codes_;
};

}  // namespace

std::unique_ptr<Step> make_playback_step(Catalog catalog, PlaybackOptions options) {
  return std::make_unique<PlaybackStep>(std::move(catalog), std::move(options));
}

}  // namespace framelane::video
