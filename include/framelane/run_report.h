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
};

/// What one pool did during a run.
struct PoolReport {
  uint64_t allocations = 0;  ///< Times that it asked the system or driver for memory.
  /// Those made once a sink had finished kWarmUpFrames frames.
  uint64_t warm_allocations = 0;
  size_t reserved_bytes = 0;
  size_t peak_used_bytes = 0;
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

  bool succeeded() const { return frames_failed == 0 && !aborted; }
};

/// The content of a `--stats` file.
std::string to_json(const RunReport& report);
/// A table for people.
std::string to_text(const RunReport& report);

}  // namespace framelane
