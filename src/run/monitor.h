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
  /// Under ErrorPolicy::StopPipeline, the first failure calls `stop`.
  Monitor(const Plan& plan, const RunOptions& options, Device* device, std::function<void()> stop);

  /// Starts the clock and opens the trace. Throws Error.
  void start();
  Tally& tally(size_t plan_step) { return tallies_[plan_step]; }
  /// Null unless a trace was asked for.
  Trace* trace() { return trace_ ? &*trace_ : nullptr; }

  void measure_latency() { measures_latency_ = true; }
  bool measures_latency() const { return measures_latency_.load(std::memory_order_relaxed); }

  void frame_failed(Tally& tally, Diagnostic diagnostic);
  void report(Tally& tally, Diagnostic diagnostic);
  void run_aborted(const Diagnostic& diagnostic);
  void frames_sunk(Tally& tally, uint64_t count);

  // Under ErrorPolicy::StopPipeline, frames that were read after a failed one are not finished.
  void note_failed_frame(const FrameInfo& frame);
  bool has_halted() const { return halted_.load(std::memory_order_relaxed); }
  bool comes_after_failure(const FrameInfo& frame);

  Progress progress() const;
  /// The figures so far, without those that the scheduler has.
  RunReport statistics() const;
  /// Once no step is running. The figures change no more.
  void finish();

 private:
  using SlabCounts = std::array<uint64_t, 3>;

  void publish(const Diagnostic& diagnostic, bool always_keep);
  void summarise_repeats(Tally& tally);
  std::array<MemoryPool::Usage, 3> pool_usage() const;
  SlabCounts slab_counts() const;
  // These need `mutex_`.
  RunReport gather(Clock::time_point now) const;
  void add_memory(RunReport& report) const;

  const Plan& plan_;
  const RunOptions& options_;
  Device* const device_;
  const std::function<void()> stop_;
  std::atomic<bool> halted_ = false;
  std::atomic<bool> measures_latency_ = false;
  std::deque<Tally> tallies_;
  std::optional<Trace> trace_;
  std::mutex
      listener_mutex_;  ///< Apart, so that a slow listener holds up no one who reads figures.

  mutable std::mutex mutex_;
  std::optional<Clock::time_point> start_;
  std::optional<RunReport> final_report_;
  Diagnostics diagnostics_;
  bool aborted_ = false;
  bool has_stopped_ = false;
  std::pair<uint32_t, uint64_t> first_failure_{UINT32_MAX, UINT64_MAX};  ///< Stream and index.
  SlabCounts slabs_at_start_{};
  std::optional<SlabCounts> slabs_when_warm_;
  std::optional<Clock::time_point> first_output_;
};

}  // namespace framelane::run
