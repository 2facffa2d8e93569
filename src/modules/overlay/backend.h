#pragma once

#include "framelane/step.h"
#include "modules/overlay/kernel/census.h"
#include "modules/overlay/kernel/figures.h"
#include "modules/overlay/kernel/stamp.h"

namespace framelane::overlay {

/// The pixel work, which is all that differs between devices. Every address that it is given is in
/// its memory(). A device queues the work on the context's stream. Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual MemoryType memory() const = 0;
  virtual void draw(const Figures& figures, const draw::Canvas& canvas,
                    StepContext& context) const = 0;
  virtual void stamp(const Stamp& stamp, StepContext& context) const = 0;
  virtual void count(const Census& census, StepContext& context) const = 0;
};

const Backend& cpu_backend();

}  // namespace framelane::overlay
