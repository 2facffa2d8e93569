#include "run/device_work.h"

#include <algorithm>

namespace framelane::run {

void DeviceWork::begin(Stage& stage, std::span<const Frame> inputs) {
  stage_ = &stage;
  for (const Frame& frame : inputs) {
    if (frame) inputs_.push_back(frame);
  }
}

void DeviceWork::resume(Stage& stage, StreamPool::Lease stream) {
  stage_ = &stage;
  resumed_on_ = std::move(stream);
}

DeviceStream& DeviceWork::stream() {
  if (!main_) {
    start_ = Clock::now();
    main_ = resumed_on_ ? resumed_on_ : acquire();
  }
  return main_->stream();
}

StreamPool::Lease DeviceWork::acquire() {
  if (streams_ == nullptr) throw std::logic_error("a step used a stream in a run with no device");
  const auto fences = prerequisites();
  StreamPool::Lease lease =
      streams_->acquire(!fences.empty() ? fences.back().get() : nullptr);
  for (const auto& fence : fences) lease->stream().wait(*fence);
  return lease;
}

std::vector<std::shared_ptr<const Fence>> DeviceWork::prerequisites() const {
  std::vector<std::shared_ptr<const Fence>> fences;
  const auto add = [&](const std::shared_ptr<const Fence>& fence) {
    if (fence && std::ranges::find(fences, fence) == fences.end()) fences.push_back(fence);
  };
  const auto add_payload = [&](const Payload& payload) {
    if (payload.buffer) add(payload.buffer->ready());
  };
  {
    const std::lock_guard lock(stage_->order_mutex);
    for (const auto& [key, fence] : stage_->latest_work) {
      // A call with no frames, such as finish(), follows all that went before.
      if (inputs_.empty() || std::ranges::count(order_keys(), key) > 0) add(fence);
    }
  }
  for (const Frame& input : inputs_) {
    for (const FrameData* frame = input.get(); frame != nullptr; frame = frame->parent.get()) {
      for (const Attachment& attachment : frame->attachments) add_payload(attachment.payload);
      add_payload(frame->payload);
    }
  }
  return fences;
}

/// The entries of Stage::latest_work that this call follows and replaces.
std::vector<uint32_t> DeviceWork::order_keys() const {
  if (stage_->traits.kind == StepKind::Stateless) return {};
  if (stage_->traits.kind != StepKind::PerStream) return {0};
  std::vector<uint32_t> keys;
  keys.reserve(inputs_.size());
  for (const Frame& input : inputs_) keys.push_back(input->info.stream);
  return keys;
}

std::optional<Submission> DeviceWork::submit() {
  std::optional<Submission> submission;
  if (main_) {
    auto fence = streams_->record(*main_);
    for (const auto& buffer : outputs_) buffer->set_ready(fence);
    {
      const std::lock_guard lock(stage_->order_mutex);
      for (const uint32_t key : order_keys()) stage_->latest_work[key] = fence;
      if (inputs_.empty()) {
        for (auto& [key, latest] : stage_->latest_work) latest = fence;
      }
    }
    retained_.insert(retained_.end(), inputs_.begin(), inputs_.end());
    retained_.insert(retained_.end(), outputs_.begin(), outputs_.end());
    submission = {stage_->plan_step, start_, std::move(main_), std::move(fence),
                  std::move(retained_)};
  }
  main_.reset();
  resumed_on_.reset();
  inputs_.clear();
  outputs_.clear();
  retained_.clear();
  return submission;
}

}  // namespace framelane::run
