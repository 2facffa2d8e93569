#pragma once

#include <chrono>
#include <string>

#include "framelane/pipeline.h"

namespace framelane::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct TimedRun {
  RunReport report;
  double run_seconds = 0;    ///< Of Pipeline::run.
  double total_seconds = 0;  ///< With planning.
};

/// Plans and runs `graph`. Throws if it is invalid or a frame fails.
TimedRun run_timed(const Graph& graph, const RunOptions& options);

/// The GPU's name, if `options` use it, and the processor's.
std::string describe_hardware(const RunOptions& options);

}  // namespace framelane::bench
