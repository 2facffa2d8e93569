#include "modules/video/read/clip_source.h"

#include <cmath>
#include <list>
#include <utility>

#include "modules/video/av/packet_times.h"
#include "modules/video/read/clock_time.h"
#include "modules/video/read/pacer.h"

namespace framelane::video {
namespace {

constexpr int kMostSoundInOneTurn = 64;

std::string argument(const Command& command, const char* name) {
  return command.arguments.has(name) ? to_string(command.arguments.values().at(name)) : "";
}

class ClipSource final : public Step {
 public:
  explicit ClipSource(ClipSourceOptions options) : options_(std::move(options)) {}

  StepTraits traits() const override {
    const bool waits =
        options_.realtime || options_.linger || options_.inputs.is_pipe || !options_.inputs.files;
    return {.kind = waits ? StepKind::Blocking : StepKind::Serial, .cheap = !waits};
  }

  bool produce(StepContext& context) override {
    context_ = &context;
    // One file at a time is opened, so that those before it are already being decoded. A call
    // that sends nothing makes the engine pass on what it has gathered.
    if (std::ssize(streams_) < options_.streams && has_unopened()) {
      if (std::exchange(has_just_opened_, false)) return true;
      open_next();
      has_just_opened_ = true;
    }
    Pacer::Clock::time_point soonest = Pacer::Clock::time_point::max();
    for (size_t tried = 0; tried < streams_.size(); ++tried) {
      const Turn turn = take_turn(streams_.front());
      if (turn == Turn::Ended) {
        retire_front();
        return true;
      }
      soonest = std::min(soonest, streams_.front().due);
      streams_.splice(streams_.end(), streams_, streams_.begin());
      if (turn == Turn::Sent) return true;
    }
    if (streams_.empty() && lingering_.empty()) return has_unopened();
    Pacer::nap_towards(soonest);
    return true;
  }

  bool on_command(const Command& command, StepContext& context) override {
    context_ = &context;
    if (options_.linger && (command.name == "replay" || command.name == "release")) {
      return obey_player(command);
    }
    if (command.name != "seek") return false;
    const int64_t time_ns = parse_clock_time(argument(command, "time"), "time");
    if (!lingering_.empty()) return replay(time_ns);
    if (options_.inputs.is_pipe) throw Error("E655", "cannot seek in a pipe", "Read from a file.");
    if (options_.selection->taken() == 0) first_seek_ns_ = time_ns;
    streams_.remove_if([&](Stream& stream) { return !seek(stream, time_ns); });
    return true;
  }

 private:
  enum class Turn { Sent, NotDue, Ended };

  struct Stream {
    FrameInfo info;
    std::unique_ptr<Clip> clip;
    Pacer pacer;
    std::optional<Packet> waiting;
    Pacer::Clock::time_point due;
    bool has_failed = false;  // Each replay would meet the same cut.
  };

  void retire_front() {
    if (options_.linger && streams_.front().info.index > 0) {
      lingering_.splice(lingering_.end(), streams_, streams_.begin());
    } else {
      streams_.pop_front();
    }
  }

  bool obey_player(const Command& command) {
    const std::string stream = argument(command, "stream");
    if (!stream.empty() && stream != std::to_string(options_.first_stream)) return false;
    if (command.name == "replay")
      return replay(parse_clock_time(argument(command, "time"), "time"));
    lingering_.clear();
    return true;
  }

  /// As a new stream, so that steps with a memory, such as a tracker, start afresh.
  bool replay(int64_t time_ns) {
    for (const Stream& stream : streams_) context_->emit_event({EventKind::EndStream, stream.info});
    streams_.splice(streams_.end(), lingering_);
    for (const Stream& stream : streams_) {
      context_->emit_event({EventKind::BeginStream, stream.info});
    }
    streams_.remove_if([&](Stream& stream) { return !seek(stream, time_ns); });
    return true;
  }

  bool has_unopened() const {
    const PictureBudget& budget = options_.clip.budget;
    return !options_.selection->is_empty() && (!budget || *budget > 0);
  }

  void open_next() {
    const VideoInputs& inputs = options_.inputs;
    const uint64_t opened = options_.selection->taken();
    if (opened == 0 && inputs.files) inputs.files->report_passed_over("no video", *context_);
    const size_t position = options_.selection->take();
    Stream stream{.info = {.stream = options_.first_stream + static_cast<uint32_t>(position),
                           .source = std::make_shared<Source>(inputs.source(position))}};
    try {
      stream.clip = std::make_unique<Clip>(demuxer_options(position), options_.clip);
      if (span_) *span_ = stream.clip->span();
      if (first_seek_ns_ && std::cmp_less(opened, options_.streams)) {
        stream.clip->seek(*first_seek_ns_);
      }
    } catch (const Error&) {
      return fail(stream);
    }
    context_->emit_event({EventKind::BeginStream, stream.info});
    streams_.push_front(std::move(stream));
  }

  DemuxerOptions demuxer_options(size_t position) {
    DemuxerOptions file = options_.inputs.demuxer_options(position);
    if (file.is_url) {
      file.options["rw_timeout"] = std::to_string(std::llround(options_.timeout_seconds * 1e6));
    }
    file.sound = options_.sound;
    file.should_give_up = [this] { return context_->stop_requested(); };
    file.on_damage = [this, path = options_.inputs.source(position).path] {
      context_->report(
          {.severity = Severity::Warning,
           .code = "W654",
           .location = {.path = path},
           .message = "a damaged part of the file was passed over, so frames may be missing",
           .fix = "Copy or export the file again."});
    };
    file.adjust_track = [this](Track& track) {
      track.autorotate = options_.autorotate;
      track.replay = span_;
      track.streams_at_once = options_.streams;
      // The other pictures are hidden here, so the decoder has none to leave out.
      track.frame_rate = av_div_q(track.frame_rate, {options_.clip.every, 1});
    };
    return file;
  }

  /// Sends what comes up to and with the next packet of video.
  Turn take_turn(Stream& stream) {
    try {
      for (int sound = 0; stream.waiting || fetch(stream);) {
        if (options_.realtime && Pacer::Clock::now() < stream.due) return Turn::NotDue;
        const bool is_video = stream.waiting->is_video();
        Frame frame = to_frame(*std::exchange(stream.waiting, std::nullopt), stream.info);
        stream.info.index += frame->info.auxiliary ? 0 : 1;
        context_->emit(std::move(frame));
        if (is_video || ++sound == kMostSoundInOneTurn) return Turn::Sent;
      }
    } catch (const Error&) {
      if (!std::exchange(stream.has_failed, true)) fail(stream);
    }
    context_->emit_event({EventKind::EndStream, stream.info});
    return Turn::Ended;
  }

  /// False at the stream's end.
  bool fetch(Stream& stream) {
    stream.waiting = stream.clip->next();
    if (!stream.waiting) return false;
    const Packet& packet = *stream.waiting;
    if (options_.realtime && is_shown_picture(packet)) {
      stream.due = stream.pacer.due(decoded_at(packet));
    }
    return true;
  }

  /// False if the stream has failed.
  bool seek(Stream& stream, int64_t time_ns) {
    try {
      stream.clip->seek(time_ns);
    } catch (const Error&) {
      fail(stream);
      context_->emit_event({EventKind::EndStream, stream.info});
      return false;
    }
    stream.waiting.reset();
    stream.pacer.restart();
    stream.due = {};
    context_->emit_event({EventKind::Flush, stream.info});
    return true;
  }

  /// For the Error being handled. The engine counts a failure as one of the source's frames.
  void fail(const Stream& stream) {
    if (context_->stop_requested()) return;
    if (const PictureBudget& budget = options_.clip.budget; budget && *budget > 0) *budget -= 1;
    context_->fail(stream.info, diagnose_current_exception());
  }

  const ClipSourceOptions options_;
  StepContext* context_ = nullptr;  // Of the call in progress.
  std::list<Stream> streams_;       // The one whose turn it is comes first.
  std::list<Stream> lingering_;     // At its end, and waiting for a command.
  const std::shared_ptr<ReplaySpan> span_ =
      options_.linger ? std::make_shared<ReplaySpan>() : nullptr;
  bool has_just_opened_ = false;
  std::optional<int64_t> first_seek_ns_;
};

}  // namespace

std::unique_ptr<Step> make_clip_source(ClipSourceOptions options) {
  return std::make_unique<ClipSource>(std::move(options));
}

}  // namespace framelane::video
