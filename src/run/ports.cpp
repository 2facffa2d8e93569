#include "run/ports.h"

#include <fmt/core.h>

#include "framelane/frame_port.h"
#include "plan/pin_memory.h"
#include "run/monitor.h"
#include "run/steering.h"

namespace framelane::run {
namespace {

constexpr size_t kUsualCapacity = 8;

/// The plan is made for what the pin gives, so anything else would be misread downstream.
FramePort::Check check_for(const PlanStep& step) {
  if (step.pins.outputs.empty()) return {};
  const Pin& pin = step.pins.outputs.front();
  return [id = step.id, kinds = pin.kinds,
          memory = planner::memory_of(pin, step.device)](const FrameData& frame) {
    const Payload& payload = frame.payload;
    if (!kinds.empty() && !kinds.contains(payload.kind())) {
      throw Error("E913",
                  fmt::format("'{}' was given a frame of kind {}; expected {}", id,
                              to_string(payload.kind()), to_string(kinds.values().front())),
                  fmt::format("Set content={} on it.", to_string(payload.kind())));
    }
    if (!payload.buffer && packed_bytes(payload.format) > 0) {
      throw Error("E913", fmt::format("'{}' was given a frame with a format but no buffer", id),
                  "Make its content with Payload::allocate or Payload::wrap.");
    }
    if (payload.buffer && memory && !planner::interchangeable(payload.memory(), *memory)) {
      throw Error("E913",
                  fmt::format("'{}' was given a frame in {}; expected {}", id,
                              to_string(payload.memory()), to_string(*memory)),
                  fmt::format("Set memory={} on it.", to_string(payload.memory())));
    }
  };
}

Diagnostic unclaimed(const PlanStep& step) {
  const bool is_source = step.pins.inputs.empty();
  return {.severity = Severity::Warning,
          .code = "W912",
          .message = fmt::format("no program holds this module's port, so it {}",
                                 is_source ? "sends no frames" : "drops its frames"),
          .fix = fmt::format("Call Pipeline::port before the run. On the command line, use a {}.",
                             is_source ? "reader" : "writer")};
}

}  // namespace

std::shared_ptr<FramePort> Ports::claim(const std::string& module_id) {
  const Target target = find_targets(plan_, module_id).front();
  if (!target.module->schema->has_port) {
    throw Error(
        "E912",
        fmt::format("'{}' is a {}, which has no port", module_id, target.module->schema->name),
        "Name an ExternalSourceModule or an ExternalSinkModule.");
  }
  const std::lock_guard lock(mutex_);
  if (const auto found = claimed_.find(target.plan_step); found != claimed_.end()) {
    return found->second;
  }
  if (handed_over_) {
    throw Error("E912",
                fmt::format("the run began before the port of '{}' was asked for", module_id),
                "Call Pipeline::port before Pipeline::run.");
  }
  return claimed_[target.plan_step] = std::make_shared<FramePort>(
             std::max<size_t>(plan_.settings.queue_size.value_or(kUsualCapacity), 1),
             check_for(plan_.steps[target.plan_step]));
}

Ports::ByStep Ports::hand_over(Monitor& monitor) {
  std::unique_lock lock(mutex_);
  handed_over_ = true;
  ByStep ports = claimed_;
  lock.unlock();
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    const PlanStep& step = plan_.steps[index];
    if (!step.modules.front().schema->has_port || ports.contains(index)) continue;
    ports.emplace(index, std::make_shared<FramePort>(0)).first->second->close();
    monitor.report(monitor.tally(index), unclaimed(step));
  }
  return ports;
}

void Ports::close_all() {
  const std::lock_guard lock(mutex_);
  for (const auto& [step, port] : claimed_) port->close();
}

}  // namespace framelane::run
