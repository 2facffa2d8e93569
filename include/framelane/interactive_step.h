#pragma once

#include <chrono>
#include <functional>

#include "framelane/step.h"

namespace framelane {

/// What a step may do to its own run, from within its calls.
struct RunControl {
  /// As Pipeline::stop.
  std::function<void()> stop;
  /// Gives a command to every source. Those that do not know it ignore it.
  std::function<void(Command)> command_sources;
};

/// A main-thread step that keeps time or answers a user, as a window does. It never waits in a
/// call. It says instead what it wants next, so that the thread is free for others of its kind.
class InteractiveStep : public Step {
 public:
  using Clock = std::chrono::steady_clock;

  struct Wish {
    bool takes_input = true;
    bool may_finish = true;  ///< Once its input has ended.
    /// When to call tick(). Input that it takes, and finish(), come first.
    Clock::time_point tick_at = Clock::time_point::max();
  };

  StepTraits traits() const final { return {.kind = StepKind::MainThread, .keeps_frames = true}; }
  /// Called once, before any other call.
  virtual void set_control(RunControl control) = 0;
  /// Asked after each call, under the scheduler's lock. A step that wants neither input nor to
  /// finish must ask for ticks, and give way when StepContext::stop_requested says so.
  virtual Wish wish() const = 0;
  virtual void tick(StepContext& context) = 0;
};

}  // namespace framelane
