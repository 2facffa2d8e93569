#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>

#include "framelane/presentation.h"
#include "framelane/step.h"

namespace framelane::display {

/// Decides which picture is shown when: pace, pause, steps and seeks. It draws nothing and is told
/// the time. It holds one picture ahead, and gives up a late one only for a newer one.
class Playback {
 public:
  using Clock = std::chrono::steady_clock;
  using Time = Clock::time_point;

  struct Options {
    bool sync = true;
    bool paused = false;
    std::optional<bool> hold;  ///< Unset keeps only a picture with no time.
    int64_t interval_ns = 0;   ///< Of a picture with no time.
    std::function<void(Command)> command_sources;
    /// Live sources stamp their pictures with this.
    std::function<std::chrono::system_clock::time_point()> time_of_day =
        std::chrono::system_clock::now;
  };

  struct Request {
    enum class Kind { StepForward, StepBack, Move, Restart } kind;
    int64_t by_ns = 0;  ///< Of a Move.
  };

  explicit Playback(Options options) : options_(std::move(options)), paused_(options_.paused) {}

  // From the pipeline.

  bool takes_input(Time now) const;
  /// Returns whether an earlier picture was dropped for it, as late.
  bool offer(Frame frame, Time now);
  void on_event(const Event& event);

  // From the user.

  void toggle_pause(Time now);
  /// Carried out in order. False if that needs a source that can be replayed.
  bool request(Request request);

  // For the screen.

  /// The picture to draw now, if any.
  Frame take_due(Time now);
  /// Says that it has been drawn, since the first can take long.
  void note_drawn(Time now);
  /// When take_due() or is_idle() will change by time alone.
  Time next_change(Time now) const;
  /// Whether all that has come has had its time, so that the end of the input is the end.
  bool is_idle(Time now) const;

  bool is_paused() const { return paused_; }
  const std::optional<FrameInfo>& shown() const { return shown_; }
  /// The shown picture's time in its video. Nothing for a photo or a live source.
  std::optional<int64_t> position_ns() const;
  std::optional<int64_t> length_ns() const { return replay_ ? replay_->length_ns : std::nullopt; }

 private:
  /// The search for the last picture whose timestamp is at most `target_ns`. A reader starts at the
  /// first picture from a time on, so it is asked for a little earlier, and again if that is short.
  struct Seek {
    int64_t target_ns = 0;
    int64_t lead_ns = 0;
    bool has_begun = false;  ///< Until then, pictures are from before the seek.
    Frame best;
  };

  /// The picture that the next one's time is counted from.
  struct Reference {
    FrameInfo info;
    Time at;
  };

  int64_t length_of(const FrameInfo& picture) const;
  Time due() const;
  void schedule_live(double age_ns, Time now);
  bool may_skip_next(Time now) const;
  Frame pass_next(Time now);
  void serve_requests(Time now);
  void begin_seek(int64_t target_ns);
  void ask_for_replay();
  int64_t replay_from_ns() const;
  void conclude_seek(Frame following);
  void command(const char* name, Properties arguments) const;

  const Options options_;
  bool paused_;
  bool is_live_ = false;
  bool has_ended_ = false;
  bool has_released_ = false;
  bool restarts_clock_ = true;
  std::optional<ReplaySpan> replay_;
  std::optional<int64_t> origin_ns_;
  std::optional<FrameInfo> shown_;
  std::optional<Reference> reference_;
  Time drawn_at_;
  Time live_due_;
  double live_delay_ns_ = 0;
  Frame chosen_;  // By a step or a seek, to be shown at once.
  Frame next_;
  std::optional<Seek> seek_;
  std::deque<Request> requests_;
};

}  // namespace framelane::display
