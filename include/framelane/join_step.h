#pragma once

#include <cstdint>
#include <functional>

#include "framelane/step.h"

namespace framelane {

/// A serial step with several inputs that holds frames back until their turn or their partners
/// come. It says which inputs it wants to hear from, so a slow branch holds the others up and
/// costs no frame. The engine passes none of its events on: it sends them itself, in their place.
class JoinStep : public Step {
 public:
  enum class Need {
    Open,     ///< It takes what comes.
    Awaited,  ///< It takes what comes, and holds frames that cannot leave until something does.
    /// It holds enough. It is given more only if waiting is hopeless: each awaited input has
    /// ended, or has nothing on its way while a shared or a live source needs to go on.
    Sated,
  };
  /// Whether a source of the stream with this id leads to the input pin at this position.
  using Routes = std::function<bool(int pin, uint32_t stream)>;

  StepTraits traits() const final {
    return {.kind = StepKind::Serial, .takes_opaque = true, .takes_side_tracks = true};
  }
  /// Called once, before any frame.
  virtual void set_routes(Routes /*routes*/) {}  // NOLINT(performance-unnecessary-value-param)
  /// Called between other calls, under the scheduler's lock.
  virtual Need need(int pin) const = 0;
};

/// A second base for a step whose other inputs only accompany its first. Once that has ended, the
/// engine stops the sources that feed nothing but those inputs, so a loop does not outlast a video.
class LedByFirstInput {
 public:
  virtual ~LedByFirstInput() = default;
  /// Whether more frames would all be dropped, given that the first input has ended. Called under
  /// the scheduler's lock; for a serial step, between other calls.
  virtual bool is_spent() const = 0;
  /// For JoinMode::Zip: whether it keeps the others' latest frames. If so, a gap on one of them is
  /// only a missing member, and their frames arrive also where the first input has a gap.
  virtual bool keeps_partners() const { return false; }
};

}  // namespace framelane
