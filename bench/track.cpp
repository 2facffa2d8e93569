// The tracker alone, on detections that are already where it runs.
#include <fmt/format.h>

#include <set>

#include "core/text.h"
#include "crowd.h"
#include "framelane/detections.h"
#include "payloads.h"
#include "replay.h"
#include "workloads.h"

namespace framelane::bench {
namespace {

constexpr int kManyStreams = 64;
/// Too few frames, and no track would have been confirmed.
constexpr int kFewestSteps = 10;

Replay make_replay(int streams, bool on_gpu) {
  const auto pin = [on_gpu](const char* name) {
    return Pin{.name = name,
               .kinds = {FrameKind::Records},
               .memory = on_gpu ? PinMemory::CudaDevice : PinMemory::Host};
  };
  Replay replay{.facts = {.stream_count = static_cast<uint32_t>(streams)},
                .source = pin("output"),
                .operations = "Track",
                .sink = pin("input")};
  for (int frame = 0; frame < kCrowdFrames; ++frame) {
    const Payload crowd = crowd_frame(frame);
    replay.payloads.push_back(on_gpu ? copy_to(MemoryType::CudaDevice, crowd) : crowd);
  }
  return replay;
}

/// Everyone's first track begins in frame 0, and so takes its id from their place there.
int kept_identities(const Frame& frame) {
  const Payload& payload = frame->payload;
  const Payload readable =
      is_host_readable(payload.memory()) ? payload : copy_to(MemoryType::HostPinned, payload);
  const kernel::DetectionList tracks = detections_in(readable);
  std::set<int> kept;
  for (int place = 0; place < static_cast<int>(tracks.count()); ++place) {
    const kernel::TrackTag& tag = tracks.tag(place);
    const int person = person_at(static_cast<int>(frame->info.index % kCrowdFrames), tag.detection);
    if (tag.id <= kCrowdSize && person == person_at(0, tag.id - 1)) kept.insert(person);
  }
  return static_cast<int>(kept.size());
}

template <class Run>
void add_row(Result& result, Row row, int steps, int streams, int repeats, const Run& run_once) {
  Replay::Run run = run_once();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    run = run_once();
    row.seconds.push_back(run.timed.run_seconds / steps);
  }
  int kept = 0;
  for (const Frame& frame : run.last) kept += kept_identities(frame);
  result.checks.push_back(
      {fmt::format("{}: {} of {} people still have their first id after {} steps", row.name, kept,
                   streams * kCrowdSize, steps),
       kept == streams * kCrowdSize && run.frames_in_order == steps * streams});
  if (!run.timed.report.device_name.empty()) {
    row.note = fmt::format("{} launches", run.timed.report.totals[Counter::KernelLaunches]);
  }
  result.rows.push_back(std::move(row));
}

Result run_tracker(const Options& options, int streams, double must, double aim) {
  const int steps = std::max(options.count_or(streams == 1 ? 20'000 : 2000), kFewestSteps);
  Result result{.workload = options.on_gpu() ? "track" : "track-cpu",
                .title = fmt::format("{} of {} people with 17 keypoints",
                                     count_of(streams, "stream"), kCrowdSize),
                .hardware = describe_hardware(options.run),
                .unit = Unit::MicrosecondsPerStep,
                .must = must,
                .aim = aim,
                .targets_are_absolute = true};
  Replay replay = make_replay(streams, options.on_gpu());
  const int frames = steps * streams;
  add_row(result, {"framelane"}, steps, streams, options.repeats,
          [&] { return replay.run_in_step(frames, options.run); });
  if (!options.on_gpu()) return result;
  add_row(result, {"framelane, not waiting for each", RowKind::Variant}, steps, streams,
          options.repeats, [&] { return replay.run(frames, options.run); });
  if (streams == 1) {
    replay.sink.memory = PinMemory::Host;
    result.figures.push_back({"latency of one frame, with its tracks copied to the host",
                              replay.latency(std::min(steps, 1000), options.run) * 1e6, "µs"});
  }
  return result;
}

}  // namespace

Result run_one_tracker(const Options& options) { return run_tracker(options, 1, 60, 25); }

Result run_many_trackers(const Options& options) {
  return run_tracker(options, kManyStreams, 200, 60);
}

Result run_tracker_on_cpu(const Options& options) {
  Options on_cpu = options;
  on_cpu.run.device = DeviceChoice::Cpu;
  return run_one_tracker(on_cpu);
}

}  // namespace framelane::bench
