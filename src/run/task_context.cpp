// What a task offers the steps that it calls.

#include <fmt/core.h>

#include "core/dma_buffer.h"
#include "run/task.h"

namespace framelane::run {

void Task::emit_on(int pin, Frame frame) {
  const Stage& current = stage();
  if (!frame || pin < 0 || pin >= current.output_pins) {
    throw std::logic_error(
        fmt::format("{} sent a null frame, or used a pin that it lacks", current.tally->id));
  }
  Item item{.frame = std::move(frame),
            .pin = static_cast<int16_t>(pin),
            .refused = current.is_fallback && !current.is_last};
  if (is_producing()) {
    if (produced == work_.frames_allowed) return;
    produced += item.is_counted() ? 1 : 0;
    produced_bytes_ += item.bytes();
  }
  output_.push_back(std::move(item));
}

void Task::emit_event(Event event) { output_.push_back(Item::of(std::move(event))); }

void Task::fail(const FrameInfo& frame, Diagnostic diagnostic) {
  if (is_producing()) {
    if (produced == work_.frames_allowed) return;
    produced += 1;
  }
  if (diagnostic.location.path.empty()) diagnostic.location.path = describe(frame);
  failures_.push_back(std::move(diagnostic));
  environment_.monitor.note_failed_frame(frame);
  emit_event({EventKind::Gap, frame});
}

void Task::refuse(Frame frame) {
  if (!stage().may_refuse) {
    throw std::logic_error(stage().tally->id + " refused a frame, but has no fall-back");
  }
  stage().tally->fell_back += 1;
  output_.push_back({.frame = std::move(frame), .refused = true});
}

void Task::report(Diagnostic diagnostic) {
  environment_.monitor.report(*stage().tally, std::move(diagnostic));
}

Payload Task::allocate(Format format, MemoryType memory) {
  if (memory == MemoryType::Host && stage().feeds_device) memory = MemoryType::HostPinned;
  if (memory == MemoryType::Host) return Payload::allocate(std::move(format), host_pool());
  if (memory == MemoryType::DmaBuf) return allocate_dma_payload(std::move(format));
  // With no GPU there is nothing to pin memory for.
  if (memory == MemoryType::HostPinned && environment_.device == nullptr) {
    return allocate(std::move(format), MemoryType::Host);
  }
  Payload payload = Payload::allocate(std::move(format), device().pool(memory));
  if (uses_device_) device_work_.add_output(payload.buffer);
  return payload;
}

void Task::count(Counter counter, uint64_t amount) {
  stage().tally->counters[static_cast<size_t>(counter)] += amount;
}

void Task::count_named(std::string_view name, uint64_t amount) {
  Tally& tally = *stage().tally;
  const std::lock_guard lock(tally.mutex);
  auto found = tally.named_counters.find(name);
  if (found == tally.named_counters.end()) found = tally.named_counters.emplace(name, 0).first;
  found->second += amount;
}

/// A module with no pins works beside the others, and for as long as they do.
bool Task::stop_requested() const {
  return environment_.stopping || node.is_dismissed ||
         (!node.has_pins && environment_.unfinished_with_pins == 0);
}

Device& Task::device() {
  if (environment_.device == nullptr) throw std::logic_error("this run has no device");
  return *environment_.device;
}

DeviceStream& Task::stream() {
  if (!uses_device_) throw std::logic_error(stage().tally->id + " is not placed on a device");
  flush_launches();
  return device_work_.stream();
}

void Task::launch(ReplayableWork work) {
  if (!stage().replayer) throw std::logic_error(stage().tally->id + " is not placed on a device");
  if (!is_in_shared_graph()) return stage().replayer->run({&work, 1}, *this);
  work.shape.push_back(stage_index_);
  launches_.push_back(std::move(work));
}

void Task::retain(std::shared_ptr<const void> object) {
  if (uses_device_) device_work_.retain(std::move(object));
}

void Task::resume_when_done(std::function<void(StepContext&)> resume) {
  if (continuation_) throw std::logic_error("resume_when_done() was called twice");
  stream();
  count(Counter::Syncs, 1);
  continuation_ = std::move(resume);
}

}  // namespace framelane::run
