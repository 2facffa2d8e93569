#include "modules/display/display_step.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/clock_text.h"
#include "framelane/interactive_step.h"
#include "framelane/log.h"
#include "modules/display/picture_file.h"
#include "modules/display/playback.h"
#include "modules/io/name_claims.h"
#include "modules/io/path_template.h"
#include "modules/io/paths.h"

namespace framelane::display {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 10ms;
/// With no picture by then, an empty window opens, so that there is something to close.
constexpr auto kLongestHiding = 1s;
constexpr std::chrono::nanoseconds kShortMove = 5s;
constexpr std::chrono::nanoseconds kLongMove = 60s;

std::optional<bool> optional_flag(const Properties& properties, const char* name) {
  return properties.has(name) ? std::optional(properties.flag(name)) : std::nullopt;
}

/// Such as `1:05`, `1:05.040` or `2:01:05`.
std::string position_text(int64_t time_ns, bool exact) {
  const int64_t milliseconds = (time_ns + 500'000) / 1'000'000;
  const std::string text = clock_text(milliseconds / 1000);
  return exact ? fmt::format("{}.{:03}", text, milliseconds % 1000) : text;
}

std::optional<Playback::Request> request_for(Action action) {
  using enum Playback::Request::Kind;
  switch (action) {
    case Action::StepForward:
      return {{StepForward}};
    case Action::StepBack:
      return {{StepBack}};
    case Action::Forward:
      return {{Move, kShortMove.count()}};
    case Action::Back:
      return {{Move, -kShortMove.count()}};
    case Action::FarForward:
      return {{Move, kLongMove.count()}};
    case Action::FarBack:
      return {{Move, -kLongMove.count()}};
    case Action::Restart:
      return {{Restart}};
    default:
      return std::nullopt;
  }
}

class DisplayStep final : public InteractiveStep {
 public:
  DisplayStep(const StepSetup& setup, CaptureGuard guard)
      : properties_(setup.properties),
        screen_(setup, std::move(guard)),
        window_(screen_.window()),
        sync_(optional_flag(properties_, "sync").value_or(window_ != nullptr)),
        playback_(playback_options()),
        policy_{.is_protected = setup.is_input_file} {
    if (properties_.has("save")) save_.emplace(io::resolve_user_path(properties_.text("save")));
  }

  void set_control(RunControl control) override { control_ = std::move(control); }

  Wish wish() const override {
    if (is_closed_) return {};
    const Clock::time_point now = Clock::now();
    Wish wish{playback_.takes_input(now), playback_.is_idle(now), playback_.next_change(now)};
    if (window_ != nullptr || sync_) {
      wish.tick_at = std::min(wish.tick_at, polled_at_ + kPollInterval);
    }
    return wish;
  }

  void process(Frame frame, StepContext& context) override {
    if (is_closed_ || !is_followed(frame->info, context)) return;
    if (playback_.offer(std::move(frame), Clock::now())) context.count_named("dropped", 1);
    // A late picture waits for the tick, which comes at once unless a newer one does.
    const bool may_be_replaced = sync_ && playback_.takes_input(Clock::now());
    if (!may_be_replaced) show_due(context);
    attend(context);
  }

  void on_event(const Event& event, StepContext& context) override {
    if (is_closed_ || (followed_stream_ && *followed_stream_ != event.info.stream)) return;
    if (event.kind == EventKind::EndStream) followed_stream_.reset();
    playback_.on_event(event);
    if (!sync_) show_due(context);
    attend(context);
  }

  void tick(StepContext& context) override {
    attend(context);
    if (!is_closed_) show_due(context);
  }

  void finish(StepContext& /*context*/) override {
    if (!is_closed_) close();
  }

 private:
  Playback::Options playback_options() {
    const bool has_user = window_ != nullptr;
    return {.sync = sync_,
            .paused = has_user && properties_.flag("paused"),
            .hold = has_user ? optional_flag(properties_, "hold") : false,
            .interval_ns = std::llround(properties_.number("interval") * 1e9),
            .command_sources = [this](Command command) {
              control_.command_sources(std::move(command));
            }};
  }

  /// Streams that come in turns cannot all be shown on time, so the first is, until it ends.
  bool is_followed(const FrameInfo& frame, StepContext& context) {
    if (!sync_ || followed_stream_.value_or(frame.stream) == frame.stream) {
      if (sync_) followed_stream_ = frame.stream;
      return true;
    }
    context.count_named("of_other_streams", 1);
    if (!std::exchange(has_warned_of_streams_, true)) {
      context.report({.severity = Severity::Warning,
                      .code = "W835",
                      .message = "several streams arrive at once, and only one is shown",
                      .fix = "Give each its own Display, or set the reader's streams=1."});
    }
    return false;
  }

  void show_due(StepContext& context) {
    const Frame frame = playback_.take_due(Clock::now());
    if (!frame) return;
    try {
      screen_.draw(frame, context);
      has_drawn_ = true;
      if (save_ && save_->has_placeholder()) save(frame->info);
    } catch (const Error&) {
      context.fail(frame->info, diagnose_current_exception());
    }
    playback_.note_drawn(Clock::now());
    update_title();
  }

  void save(const FrameInfo& frame) {
    const std::string path = save_->expand(frame, "png");
    claims_->claim(path);
    save_picture(screen_.screenshot(), path, policy_);
  }

  /// To the user and the window system, if that is due.
  void attend(StepContext& context) {
    const Clock::time_point now = Clock::now();
    if (now < polled_at_ + kPollInterval) return;
    polled_at_ = now;
    if (context.stop_requested() && (sync_ || window_ != nullptr)) return close();
    if (window_ == nullptr) return;
    if (window_->is_gone()) {
      context.report(
          {.severity = Severity::Warning,
           .code = "W838",
           .message = "the window was destroyed or its display was lost, so the run ends",
           .fix = "To run without a window, leave out the Display or set offscreen=true."});
      return act(Action::Quit, context);
    }
    for (const Action action : window_->poll()) {
      if (!is_closed_) act(action, context);
    }
    if (is_closed_) return;
    if (!window_->is_open() && now > made_at_ + kLongestHiding) screen_.open_empty();
    screen_.refresh();
    update_title();
  }

  void act(Action action, StepContext& context) {
    if (action == Action::Quit) {
      control_.stop();
      close();
    } else if (action == Action::Pause) {
      playback_.toggle_pause(Clock::now());
    } else if (action == Action::FullScreen) {
      window_->toggle_full_screen();
    } else if (action == Action::Screenshot) {
      take_screenshot(context);
    } else if (const auto request = request_for(action); request && !playback_.request(*request)) {
      context.report({.severity = Severity::Warning,
                      .code = "W837",
                      .message = "cannot seek or step back in this source",
                      .fix = "That needs a single video file, read with VideoReader linger=true."});
    }
  }

  /// A screenshot that cannot be saved is no reason to end the show.
  void take_screenshot(StepContext& context) {
    screen_.refresh();
    const render::Screenshot picture = screen_.screenshot();
    try {
      const std::string folder = io::resolve_user_path(properties_.text("screenshots"));
      const std::optional<FrameInfo>& shown = playback_.shown();
      const std::string name = shown && shown->source ? shown->source->name : "framelane";
      log(Severity::Warning, "Saved " + save_under_new_name(picture, folder + "/" + name));
    } catch (const Error& error) {
      context.report({.severity = Severity::Warning,
                      .code = "W836",
                      .message = fmt::format("the screenshot was not saved: {}", error.what()),
                      .fix = "Name a folder that can be written to in screenshots."});
    }
  }

  void update_title() {
    if (window_ == nullptr) return;
    const std::optional<FrameInfo>& shown = playback_.shown();
    std::string title = properties_.has("title") ? properties_.text("title")
                        : shown && shown->source ? shown->source->name
                                                 : "Framelane";
    if (const auto position_ns = playback_.position_ns()) {
      title += " - " + position_text(*position_ns, playback_.is_paused());
      if (const auto length_ns = playback_.length_ns())
        title += " / " + position_text(*length_ns, false);
    }
    window_->set_title(playback_.is_paused() ? title + " (paused)" : title);
  }

  /// What still comes is let through unseen, so that other branches can finish.
  void close() {
    is_closed_ = true;
    screen_.wait_until_idle();
    if (window_ != nullptr) window_->hide();
    if (save_ && !save_->has_placeholder() && has_drawn_) save({});
  }

  const Properties properties_;
  Screen screen_;
  Window* const window_;  // Null when offscreen.
  const bool sync_;
  Playback playback_;
  RunControl control_;
  std::optional<io::PathTemplate> save_;
  const OverwritePolicy policy_;
  const std::shared_ptr<io::NameClaims> claims_ = io::NameClaims::for_new_writer();
  const Clock::time_point made_at_ = Clock::now();
  Clock::time_point polled_at_ = made_at_;
  std::optional<uint32_t> followed_stream_;
  bool has_warned_of_streams_ = false;
  bool has_drawn_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Step> make_display_step(const StepSetup& setup, CaptureGuard guard) {
  return std::make_unique<DisplayStep>(setup, std::move(guard));
}

}  // namespace framelane::display
