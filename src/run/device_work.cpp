#include "run/device_work.h"

#include <algorithm>
#include <iterator>

namespace framelane::run {
namespace {

/// The key in Stage::latest_work of work that every later call follows.
constexpr int64_t kAllStreams = -1;

}  // namespace

void DeviceWork::begin(Stage& stage, std::span<const Frame> inputs) {
  stage_ = &stage;
  for (const Frame& frame : inputs) {
    if (frame) inputs_.push_back(frame);
  }
}

DeviceStream& DeviceWork::stream() {
  if (!main_) {
    start_ = Clock::now();
    main_ = suspended_on_ ? suspended_on_ : acquire();
  }
  return main_->stream();
}

StreamPool::Lease DeviceWork::acquire() {
  if (streams_ == nullptr) throw std::logic_error("a step used a stream in a run with no device");
  const auto fences = prerequisites();
  StreamPool::Lease lease = streams_->acquire(!fences.empty() ? fences.back().get() : nullptr);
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
  if (is_stateful()) {
    const std::lock_guard lock(stage_->order_mutex);
    const auto add_latest = [&](int64_t key) {
      const auto latest = stage_->latest_work.find(key);
      if (latest != stage_->latest_work.end()) add(latest->second);
    };
    if (spans_all_streams()) {
      for (const auto& [key, fence] : stage_->latest_work) add(fence);
    } else {
      add_latest(kAllStreams);
      for (const Frame& input : inputs_) add_latest(input->info.stream);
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

bool DeviceWork::is_stateful() const { return stage_->traits.kind != StepKind::Stateless; }

/// A call with no frames, such as finish(), follows all that went before.
bool DeviceWork::spans_all_streams() const {
  return stage_->traits.kind != StepKind::PerStream || inputs_.empty();
}

/// Ends the work queued so far with a fence, which the step's later calls follow.
Submission DeviceWork::record() {
  auto fence = streams_->record(*main_);
  for (const auto& buffer : outputs_) buffer->set_ready(fence);
  if (is_stateful()) {
    const std::lock_guard lock(stage_->order_mutex);
    if (spans_all_streams()) {
      stage_->latest_work = {{kAllStreams, fence}};
    } else {
      for (const Frame& input : inputs_) stage_->latest_work[input->info.stream] = fence;
    }
  }
  return {stage_->plan_step, start_, std::move(main_), std::move(fence)};
}

Submission DeviceWork::suspend() {
  suspended_on_ = main_;
  return record();
}

std::optional<Submission> DeviceWork::submit() {
  // A step that only puts its inputs aside may read them in a later call, which follows this one.
  const auto has_content = [](const Frame& input) {
    return input->payload.buffer || !input->attachments.empty();
  };
  if (stage_->on_device && is_stateful() && !suspended_on_ &&
      std::ranges::any_of(inputs_, has_content)) {
    stream();
  }
  std::optional<Submission> submission;
  if (main_) {
    submission = record();
    retained_.reserve(retained_.size() + inputs_.size() + outputs_.size());
    std::ranges::move(inputs_, std::back_inserter(retained_));
    std::ranges::move(outputs_, std::back_inserter(retained_));
    submission->retained = std::move(retained_);
  }
  suspended_on_.reset();
  inputs_.clear();
  outputs_.clear();
  retained_.clear();
  return submission;
}

}  // namespace framelane::run
