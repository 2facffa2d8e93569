#include "run/monitor.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "framelane/log.h"

namespace framelane::run {
namespace {

constexpr size_t kKeptDiagnostics = 1000;
constexpr uint64_t kShownRepeats = 5;

double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

StepReport step_report(const PlanStep& step, const Tally& tally) {
  const std::lock_guard lock(tally.mutex);
  const auto dropped = tally.named_counters.find("dropped");
  StepReport report{.id = step.id,
                    .type = step.type,
                    .device = step.device,
                    .frames_in = tally.frames_in,
                    .frames_out = tally.frames_out,
                    .failed = tally.failed,
                    .fell_back = tally.fell_back,
                    .calls = tally.calls,
                    .seconds = static_cast<double>(tally.nanoseconds) * 1e-9,
                    .named_counters = tally.named_counters,
                    .dropped = dropped != tally.named_counters.end() ? dropped->second : 0,
                    .latency = tally.latency,
                    .end_to_end = tally.end_to_end};
  std::ranges::copy(tally.counters, report.counters.values.begin());
  return report;
}

}  // namespace

Monitor::Monitor(const Plan& plan, const RunOptions& options, Device* device,
                 std::function<void()> stop)
    : plan_(plan), options_(options), device_(device), stop_(std::move(stop)) {
  for (const PlanStep& step : plan.steps) tallies_.emplace_back().id = step.id;
}

void Monitor::start() {
  {
    const std::lock_guard lock(mutex_);
    start_ = Clock::now();
    slabs_at_start_ = slab_counts();
  }
  if (!options_.trace_file.empty()) trace_.emplace(options_.trace_file, plan_);
}

void Monitor::frame_failed(Tally& tally, Diagnostic diagnostic) {
  tally.failed += 1;
  diagnostic.severity = Severity::Error;
  if (diagnostic.location.path.empty()) diagnostic.location.path = tally.id;
  publish(diagnostic, false);
  if (plan_.settings.on_error != ErrorPolicy::StopPipeline) return;
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(has_stopped_, true)) return;
  }
  stop_();
  publish({.severity = Severity::Warning,
           .code = "W914",
           .location = {.path = tally.id},
           .message = "the run stops at this failure, because on_error is stop_pipeline",
           .fix = "To go on with the other frames, set it to skip_frame."},
          false);
}

void Monitor::note_failed_frame(const FrameInfo& frame) {
  if (plan_.settings.on_error != ErrorPolicy::StopPipeline) return;
  const std::lock_guard lock(mutex_);
  first_failure_ = std::min(first_failure_, {frame.stream, frame.index});
  halted_ = true;
}

bool Monitor::comes_after_failure(const FrameInfo& frame) {
  const std::lock_guard lock(mutex_);
  return std::pair(frame.stream, frame.index) > first_failure_;
}

void Monitor::report(Tally& tally, Diagnostic diagnostic) {
  if (diagnostic.severity == Severity::Error) return frame_failed(tally, std::move(diagnostic));
  {
    const std::lock_guard lock(tally.mutex);
    if (++tally.reports_by_code[diagnostic.code] > kShownRepeats) return;
  }
  if (diagnostic.location.path.empty()) diagnostic.location.path = tally.id;
  publish(diagnostic, false);
}

void Monitor::run_aborted(const Diagnostic& diagnostic) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(aborted_, true)) return;  // Later errors only echo the first.
  }
  publish(diagnostic, true);
}

void Monitor::frames_sunk(Tally& tally, uint64_t count) {
  const uint64_t before = tally.sunk.fetch_add(count);
  const bool warmed_up = before < kWarmUpFrames && before + count >= kWarmUpFrames;
  if (count == 0 || (before > 0 && !warmed_up)) return;
  const std::lock_guard lock(mutex_);
  if (!first_output_) first_output_ = Clock::now();
  if (warmed_up && !slabs_when_warm_) slabs_when_warm_ = slab_counts();
}

Progress Monitor::progress() const {
  Progress progress;
  uint64_t sum = 0;
  uint64_t longest = 0;
  int sinks = 0;
  bool known = true;
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    const PlanStep& step = plan_.steps[index];
    progress.done = std::max<uint64_t>(progress.done, tallies_[index].sunk);
    if (step.pins.outputs.empty()) sinks += 1;
    if (!step.pins.inputs.empty()) continue;
    const std::optional<uint64_t>& count = step.modules.front().facts.frame_count;
    known = known && (count || options_.frame_limit);
    const uint64_t frames =
        std::min(count.value_or(UINT64_MAX), options_.frame_limit.value_or(UINT64_MAX));
    sum += frames;
    longest = std::max(longest, frames);
  }
  if (known) progress.total = std::max(progress.done, sinks == 1 ? sum : longest);
  return progress;
}

RunReport Monitor::statistics() const {
  const std::lock_guard lock(mutex_);
  return final_report_ ? *final_report_ : gather(Clock::now());
}

void Monitor::finish() {
  const Clock::time_point end = Clock::now();
  for (Tally& tally : tallies_) summarise_repeats(tally);
  try {
    if (trace_) trace_->close();
  } catch (const Error& error) {
    run_aborted(error.diagnostic());
  }
  const std::lock_guard lock(mutex_);
  final_report_ = gather(end);
  final_report_->running = false;
}

RunReport Monitor::gather(Clock::time_point now) const {
  RunReport report{.aborted = aborted_, .diagnostics = diagnostics_, .running = start_.has_value()};
  if (device_ != nullptr) report.device_name = device_->name();
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    const StepReport& step =
        report.steps.emplace_back(step_report(plan_.steps[index], tallies_[index]));
    report.frames_failed += step.failed;
    report.frames_dropped += step.dropped;
    if (plan_.steps[index].pins.inputs.empty()) report.frames_read += step.frames_in;
    for (int counter = 0; counter < kCounterCount; ++counter) {
      report.totals.values[counter] += step.counters.values[counter];
    }
  }
  if (!start_) return report;
  report.seconds = seconds_between(*start_, now);
  if (first_output_) report.first_output_seconds = seconds_between(*start_, *first_output_);
  add_memory(report);
  return report;
}

void Monitor::publish(const Diagnostic& diagnostic, bool always_keep) {
  if (diagnostic.severity == Severity::Info) return log(diagnostic);
  std::unique_lock turn(listener_mutex_, std::defer_lock);
  if (options_.on_diagnostic) turn.lock();
  {
    const std::lock_guard lock(mutex_);
    if (always_keep || diagnostics_.size() < kKeptDiagnostics) diagnostics_.push_back(diagnostic);
  }
  options_.on_diagnostic ? options_.on_diagnostic(diagnostic) : log(diagnostic);
}

void Monitor::summarise_repeats(Tally& tally) {
  for (const auto& [code, count] : tally.reports_by_code) {
    if (count <= kShownRepeats) continue;
    publish({.severity = code.starts_with('I') ? Severity::Info : Severity::Warning,
             .code = code,
             .location = {.path = tally.id},
             .message = fmt::format("{} more like this were not shown", count - kShownRepeats)},
            false);
  }
}

std::array<MemoryPool::Usage, 3> Monitor::pool_usage() const {
  if (device_ == nullptr) return {host_pool().usage()};
  return {host_pool().usage(), device_->pool(MemoryType::HostPinned).usage(),
          device_->pool(MemoryType::CudaDevice).usage()};
}

Monitor::SlabCounts Monitor::slab_counts() const {
  SlabCounts counts{};
  std::ranges::transform(pool_usage(), counts.begin(), &MemoryPool::Usage::slabs_reserved);
  return counts;
}

void Monitor::add_memory(RunReport& report) const {
  const auto usage = pool_usage();
  const std::array pools{&report.host_memory, &report.pinned_memory, &report.device_memory};
  for (size_t pool = 0; pool < pools.size(); ++pool) {
    const uint64_t slabs = usage[pool].slabs_reserved;
    *pools[pool] = {.allocations = slabs - slabs_at_start_[pool],
                    .warm_allocations = slabs_when_warm_ ? slabs - (*slabs_when_warm_)[pool] : 0,
                    .reserved_bytes = usage[pool].reserved_bytes,
                    .peak_used_bytes = usage[pool].peak_used_bytes,
                    .used_bytes = usage[pool].used_bytes};
  }
}

}  // namespace framelane::run
