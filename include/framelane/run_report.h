#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "framelane/step.h"

namespace framelane {

struct Counters {
  std::array<uint64_t, kCounterCount> values{};

  uint64_t& operator[](Counter counter) { return values[static_cast<size_t>(counter)]; }
  uint64_t operator[](Counter counter) const { return values[static_cast<size_t>(counter)]; }
};

/// The upper bounds of a Latency's buckets, in seconds.
inline constexpr std::array<double, 18> kLatencyBounds{
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
    0.1,    0.25,    0.5,    1,     2.5,    5,     10,   30,    60};

/// A histogram of how long frames took.
struct Latency {
  uint64_t frames = 0;
  double total_seconds = 0;
  double longest_seconds = 0;
  /// Each frame is in the first bucket whose bound it does not exceed. The last has no bound.
  std::array<uint64_t, kLatencyBounds.size() + 1> buckets{};

  void add(double seconds);
};

/// What waits for a step, summed over its queues. A step that runs inline has none. The marks
/// between frames, such as a stream's end or a gap, count as frames.
struct QueueReport {
  uint64_t frames = 0;
  uint64_t bytes = 0;
  uint64_t peak_frames = 0;
  uint64_t capacity = 0;  ///< In frames. Work that has started may overfill a queue.
};

struct StepReport {
  std::string id;
  std::string type;
  DeviceKind device = DeviceKind::Cpu;
  uint64_t frames_in = 0;
  uint64_t frames_out = 0;
  uint64_t failed = 0;
  uint64_t fell_back = 0;  ///< Frames that the device handed to the CPU.
  uint64_t calls = 0;
  double seconds = 0;  ///< In the step's code on the host, summed over threads.
  Counters counters;
  std::map<std::string, uint64_t, std::less<>> named_counters;
  /// Frames that it discarded, as a live source does under overload: its count `dropped`.
  uint64_t dropped = 0;
  QueueReport queue;
  // These stay empty without Pipeline::measure_latency().
  Latency latency;     ///< From taking a frame to sending it on.
  Latency end_to_end;  ///< Of a sink: from leaving the source until the sink is done.
};

/// What one pool did during a run.
struct PoolReport {
  uint64_t allocations = 0;  ///< Times that it asked the system or driver for memory.
  /// Those made once a sink had finished kWarmUpFrames frames.
  uint64_t warm_allocations = 0;
  size_t reserved_bytes = 0;
  size_t peak_used_bytes = 0;
  size_t used_bytes = 0;
};

inline constexpr uint64_t kWarmUpFrames = 1000;

struct RunReport {
  uint64_t frames_read = 0;  ///< By all sources.
  uint64_t frames_failed = 0;
  bool stopped = false;  ///< Pipeline::stop() ended it early.
  bool aborted = false;  ///< An error ended it early.
  double seconds = 0;
  double first_output_seconds = 0;
  int threads = 0;
  int streams = 0;
  std::string device_name;  ///< Empty when no GPU was used.
  std::vector<StepReport> steps;
  Counters totals;
  PoolReport host_memory;
  PoolReport pinned_memory;
  PoolReport device_memory;
  /// The first thousand errors and warnings, and any that aborted the run.
  Diagnostics diagnostics;
  uint64_t frames_dropped = 0;
  bool running = false;  ///< These are the figures so far.

  bool succeeded() const { return frames_failed == 0 && !aborted; }
};

/// The content of a `--stats` file.
std::string to_json(const RunReport& report);
/// A table for people.
std::string to_text(const RunReport& report);

}  // namespace framelane
