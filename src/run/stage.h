#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "framelane/interactive_step.h"
#include "framelane/join_step.h"
#include "framelane/plan.h"
#include "framelane/run_report.h"
#include "framelane/step.h"
#include "run/stopwatch.h"

namespace framelane::run {

/// The running totals of one plan step, shared by its stages.
struct Tally {
  std::string id;
  std::atomic<uint64_t> frames_in = 0;
  std::atomic<uint64_t> frames_out = 0;
  std::atomic<uint64_t> failed = 0;
  std::atomic<uint64_t> fell_back = 0;
  std::atomic<uint64_t> calls = 0;
  std::atomic<uint64_t> nanoseconds = 0;
  std::atomic<uint64_t> sunk = 0;  ///< Frames and gaps that ended here.
  std::array<std::atomic<uint64_t>, kCounterCount> counters{};

  mutable std::mutex mutex;  ///< Guards what follows.
  Latency latency;
  Latency end_to_end;
  std::map<std::string, uint64_t, std::less<>> named_counters;
  std::map<std::string, uint64_t, std::less<>> reports_by_code;
};

/// A Step with its place in the plan.
struct Stage {
  std::unique_ptr<Step> step;
  InteractiveStep* interactive = nullptr;  ///< `step`, if it is one.
  StepTraits traits;
  size_t plan_step = 0;
  Tally* tally = nullptr;
  bool on_device = false;
  bool is_fallback = false;  ///< Sees refused frames only.
  bool may_refuse = false;
  int stage_count = 1;  ///< Of its plan step, as are the next two.
  bool is_first = false;
  bool is_last = false;
  bool is_sink = false;
  bool zips = false;
  JoinStep* join = nullptr;              ///< `step`, if it is one.
  const LedByFirstInput* led = nullptr;  ///< Likewise.
  bool feeds_device = false;  ///< Its host memory is pinned, which spares a staging copy.
  int output_pins = 1;
  /// Shared by the stages of one graph. Null unless it is on a device.
  std::shared_ptr<Replayer> replayer;
  /// Whether the next stage of its node joins its graph, so that its launches wait for those.
  bool graph_goes_on = false;

  /// By module id, the properties of those whose values have changed since the run began.
  std::map<std::string, Properties> changed_properties;
  /// Set if the step is to be made anew after a failure. Throws Error.
  std::function<std::unique_ptr<Step>()> remake;

  /// The end of a stateful step's latest device work, by stream id, which its next call follows.
  std::mutex order_mutex;
  std::map<int64_t, std::shared_ptr<const Fence>> latest_work;

  HeldFrames held;
};

/// The stages of one plan step, in order, with its fall-back route. Throws Error.
std::vector<std::unique_ptr<Stage>> create_stages(const PlanStep& step, StepSetup setup,
                                                  Registry& registry, Device* device);

/// For ErrorPolicy::RestartModule: sets `remake` where a new step would lose nothing. That rules
/// out a source's place, a sink's files, a history, and the state of other stages and streams.
void allow_restart(Stage& stage, const PlanStep& step, const StepSetup& setup);

/// Adds `next` to the stages from `first` to `last` that share a graph. Their node is scheduled by
/// the traits of `first`, which become the strictest of them all.
void join_graph(Stage& first, Stage& last, Stage& next);

}  // namespace framelane::run
