// What the steps of tensor stages share, on either device.
#pragma once

#include <memory>
#include <vector>

#include "modules/tensor/parts/recent.h"
#include "modules/tensor/stages/route.h"

namespace framelane::tensor {

/// A run of stages. It follows what each frame says of its tensors, which may change.
class StageRun {
 public:
  StageRun(StageKind first, const StepSetup& setup) : stages_(followers_of(setup)) {
    stages_.insert(stages_.begin(), {first, setup.properties});
  }

  /// Null if the frame can pass untouched. Thread-safe.
  std::shared_ptr<const Route> route_for(const FrameData& frame) {
    const std::shared_ptr<const TensorSet> inputs = tensors_of(frame);
    auto route = routes_.get(*inputs, [&] { return plan_route(inputs->tensors, stages_); });
    return route->keeps(*inputs) ? nullptr : route;
  }

 private:
  std::vector<Stage> stages_;
  Recent<TensorSet, Route> routes_;
};

}  // namespace framelane::tensor
