#pragma once

#include "framelane/step.h"

namespace framelane::flow {

class IdentityStep final : public Step {
 public:
  StepTraits traits() const override { return {.cheap = true}; }
  void process(Frame frame, StepContext& context) override { context.emit(std::move(frame)); }
};

}  // namespace framelane::flow
