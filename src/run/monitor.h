#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "framelane/pipeline.h"
#include "run/stage.h"
#include "run/trace.h"

namespace framelane::run {

/// Collects what happens in a run: diagnostics, totals, progress and the trace. Thread-safe.
class Monitor {
 public:
  Monitor(const Plan& plan, const RunOptions& options, Device* device);

  /// Starts the clock and opens the trace. Throws Error.
  void start();
  Tally& tally(size_t plan_step) { return tallies_[plan_step]; }
  /// Null unless a trace was asked for.
  Trace* trace() { return trace_ ? &*trace_ : nullptr; }

  void frame_failed(Tally& tally, Diagnostic diagnostic);
  void report(Tally& tally, Diagnostic diagnostic);
  void run_aborted(const Diagnostic& diagnostic);
  void frames_sunk(Tally& tally, uint64_t count);

  Progress progress() const;
  /// Once no step is running.
  RunReport finish();

 private:
  using SlabCounts = std::array<uint64_t, 3>;

  void publish(const Diagnostic& diagnostic, bool always_keep);
  void summarise_repeats(Tally& tally);
  std::array<MemoryPool::Usage, 3> pool_usage() const;
  SlabCounts slab_counts() const;
  void add_memory(RunReport& report) const;

  const Plan& plan_;
  const RunOptions& options_;
  Device* const device_;
  std::deque<Tally> tallies_;
  std::optional<Trace> trace_;
  Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  Diagnostics diagnostics_;
  bool aborted_ = false;
  SlabCounts slabs_at_start_{};
  std::optional<SlabCounts> slabs_when_warm_;
  std::optional<Clock::time_point> first_output_;
};

}  // namespace framelane::run
