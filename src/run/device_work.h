#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "run/stage.h"
#include "run/stream_pool.h"
#include "run/trace.h"

namespace framelane::run {

/// What a call queued on a device, and everything that must outlive it.
struct Submission {
  size_t plan_step = 0;
  Clock::time_point start;
  StreamPool::Lease stream;
  std::shared_ptr<const Fence> fence;
  std::vector<std::shared_ptr<const void>> retained;
};

/// The device side of one call into a step. It takes a stream only if the step asks for one.
class DeviceWork {
 public:
  /// `streams` is null in a run with no device.
  explicit DeviceWork(StreamPool* streams) : streams_(streams) {}

  /// For an event, `inputs` is the frame that holds its FrameInfo.
  void begin(Stage& stage, std::span<const Frame> inputs);
  DeviceStream& stream();
  void retain(std::shared_ptr<const void> object) { retained_.push_back(std::move(object)); }
  void add_output(std::shared_ptr<Buffer> buffer) { outputs_.push_back(std::move(buffer)); }

  /// Ends the call and marks its outputs with a fence. Nothing if it queued no work.
  std::optional<Submission> submit();
  /// Like submit(), for a call that has queued work and will be continued. Its stream, inputs and
  /// outputs stay here, so this object must outlive the work.
  Submission suspend();

 private:
  std::vector<std::shared_ptr<const Fence>> prerequisites() const;
  bool is_stateful() const;
  bool spans_all_streams() const;
  Submission record();
  StreamPool::Lease acquire();

  StreamPool* const streams_;
  Stage* stage_ = nullptr;
  Clock::time_point start_;
  StreamPool::Lease main_;
  StreamPool::Lease suspended_on_;
  std::vector<Frame> inputs_;
  std::vector<std::shared_ptr<Buffer>> outputs_;
  std::vector<std::shared_ptr<const void>> retained_;
};

}  // namespace framelane::run
