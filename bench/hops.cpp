// What it costs to hand a frame from one step to the next.
#include <fmt/format.h>

#include <algorithm>

#include "process.h"
#include "timing.h"
#include "workloads.h"

namespace framelane::bench {
namespace {

constexpr int kSteps = 10;

bool every_step_saw(const RunReport& report, uint64_t count) {
  const auto saw_all = [count](const StepReport& step) {
    return (step.type == "Identity" || step.type == "StatSink") && step.frames_in == count;
  };
  return std::count_if(report.steps.begin(), report.steps.end(), saw_all) == kSteps + 1;
}

void add_row(Result& result, Row row, int count, const Options& options) {
  std::string line = fmt::format("NullSource count={}", count);
  for (int step = 0; step < kSteps; ++step) line += " ! Identity";
  const Graph graph = parse_line_pipeline(line + " ! StatSink");
  bool complete = true;
  for (int run = 0; run < options.repeats; ++run) {
    const TimedRun timed = run_timed(graph, options.run);
    row.seconds.push_back(timed.run_seconds / count / kSteps);
    complete = complete && every_step_saw(timed.report, count);
  }
  result.checks.push_back(
      {fmt::format("{}: each of {} steps and the sink took {} frames", row.name, kSteps, count),
       complete});
  result.rows.push_back(std::move(row));
}

Outcome run_gstreamer(int count) {
  CommandLine command{"gst-launch-1.0", "-q", "fakesrc", fmt::format("num-buffers={}", count)};
  for (int step = 0; step < kSteps; ++step) {
    command.insert(command.end(), {"!", "identity", "silent=true"});
  }
  command.insert(command.end(), {"!", "fakesink", "sync=false", "enable-last-sample=false"});
  return run_commands({command});
}

Row gstreamer(int count, int repeats) {
  Row row{"GStreamer", RowKind::Peer, {}, "less its start-up"};
  run_gstreamer(1);  // Its first start ever scans for plugins.
  for (int run = 0; run < repeats; ++run) {
    const double start_up = run_gstreamer(1).seconds;
    const Outcome outcome = run_gstreamer(count + 1);
    if (outcome.status != 0) return {row.name, row.kind, {}, outcome.problem()};
    if (outcome.seconds < 2 * start_up) {
      return {row.name, row.kind, {}, "too few frames to tell from its start-up"};
    }
    row.seconds.push_back((outcome.seconds - start_up) / count / kSteps);
  }
  return row;
}

}  // namespace

Result run_hops(const Options& options) {
  const int count = options.count_or(500'000);
  Options on_cpu = options;
  on_cpu.run.device = DeviceChoice::Cpu;
  Result result{
      .workload = "hops",
      .title = fmt::format("{} empty frames through {} pass-through steps", count, kSteps),
      .hardware = describe_hardware(on_cpu.run),
      .unit = Unit::MicrosecondsPerStep,
      .must = 1,
      .aim = 2};
  add_row(result, {"framelane"}, count, on_cpu);
  if (options.run.optimisations.inlining) {
    on_cpu.run.optimisations.inlining = false;
    add_row(result, {"framelane without inlining", RowKind::Variant}, std::min(count, 100'000),
            on_cpu);
  }
  if (options.peers) result.rows.push_back(gstreamer(count, options.repeats));
  return result;
}

}  // namespace framelane::bench
