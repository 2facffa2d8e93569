#pragma once

#include <memory>
#include <vector>

#include "framelane/step.h"

namespace framelane::video {

/// The hardware's surfaces that kernels read in one call of the step. The engine frees them only
/// after the call, so a call that goes on decoding takes them back first, or it would wait for
/// itself.
class LentSurfaces {
 public:
  /// Leaves those of earlier calls to the engine.
  void begin_call() { lent_.clear(); }
  /// A view of `surface` that owns nothing. It is valid for the work queued before take_back().
  Payload lend(Payload surface, StepContext& context);
  /// Waits for the call's work, if it has lent any. Only in a call that began with begin_call().
  void take_back(StepContext& context);

 private:
  std::vector<std::weak_ptr<Payload>> lent_;
};

}  // namespace framelane::video
