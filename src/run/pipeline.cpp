#include "framelane/pipeline.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/temporary_files.h"
#include "run/control_line.h"
#include "run/input_choice.h"
#include "run/ports.h"
#include "run/scheduler.h"
#include "run/steering.h"

namespace framelane {
namespace {

constexpr int kDefaultStreams = 24;

RunOptions with_defaults(RunOptions options) {
  if (options.threads <= 0) options.threads = available_cores();
  options.streams =
      options.streams > 0 ? std::min(options.streams, RunOptions::kMostStreams) : kDefaultStreams;
  if (options.registry == nullptr) options.registry = &Registry::shared();
  options.queue_bytes = std::max<size_t>(options.queue_bytes, 1);
  return options;
}

struct Placement {
  Plan plan;
  Device* device = nullptr;
  std::optional<run::InputChoice> choice;
};

/// Plans as if the GPU worked, and starts it only if that plan uses it.
Placement plan_for_this_machine(const Graph& graph, const RunOptions& options) {
  PlanOptions plan_options{.device = options.device,
                           .threads = std::min(options.threads, available_cores()),
                           .frame_limit = options.frame_limit,
                           .strict = options.strict,
                           .optimisations = options.optimisations,
                           .optimize = options.optimize};
  if (options.accelerator == nullptr && !cuda_may_be_available()) {
    plan_options.no_gpu_reason = "no GPU is available";
  }
  Plan plan = make_plan(graph, *options.registry, plan_options);
  if (!plan.is_valid() || (!plan.uses_cuda() && options.device != DeviceChoice::Cuda)) {
    return {std::move(plan)};
  }
  try {
    Device* device = options.accelerator != nullptr ? options.accelerator : &open_cuda_device();
    return {std::move(plan), device};
  } catch (const Error& error) {
    if (options.device == DeviceChoice::Cuda) {
      return {{.name = plan.name, .issues = {error.diagnostic()}}};
    }
    plan_options.no_gpu_reason = error.what();
    plan = make_plan(graph, *options.registry, plan_options);
    Diagnostic warning = error.diagnostic();
    warning.severity = Severity::Warning;
    warning.code = "W800";
    warning.message += "; running on the CPU";
    plan.issues.push_back(std::move(warning));
    return {std::move(plan)};
  }
}

/// The plan is that of a run over all inputs, so that every part gives the same pixels.
Placement plan_and_choose_inputs(const Graph& graph, const RunOptions& options) {
  if (!run::chooses_inputs(options)) return plan_for_this_machine(graph, options);
  Graph named = graph;
  const std::set<std::string> own_outputs =
      options.shard ? run::name_shard(named, *options.shard) : std::set<std::string>();
  Placement placement = plan_for_this_machine(named, options);
  Plan& plan = placement.plan;
  if (!plan.is_valid()) return placement;
  run::InputChoice choice = run::choose_inputs(named, plan, options, own_outputs);
  if (has_errors(choice.issues)) return {{.name = plan.name, .issues = std::move(choice.issues)}};
  plan.issues.insert(plan.issues.end(), choice.issues.begin(), choice.issues.end());
  placement.choice = std::move(choice);
  return placement;
}

/// Pipeline::feed() takes a network at rest for one that has written all that it was given.
void check_holds_nothing_back(const run::Network& network) {
  for (const run::Node& node : network.nodes) {
    if (node.head().join == nullptr) continue;
    throw Error(Diagnostic{.code = "E928",
                           .location = {.path = node.head().tally->id},
                           .message = "the run cannot be spread over workers, because this module "
                                      "holds frames until later ones come",
                           .fix = "Give each branch a writer of its own."});
  }
}

}  // namespace

struct Pipeline::State {
  State(const Graph& graph, RunOptions given)
      : options(with_defaults(std::move(given))),
        placement(plan_and_choose_inputs(graph, options)),
        monitor(placement.plan, options, placement.device, [this] { scheduler.stop(); }),
        scheduler(options, placement.device, monitor),
        steering(placement.plan, scheduler),
        ports(placement.plan) {
    if (!placement.choice) return;
    selection =
        std::make_shared<InputSelection>(options.resume || options.fed, placement.choice->stamps);
    if (!options.fed) selection->add(placement.choice->positions);
    if (options.resume) {
      monitor.tally(placement.choice->source).named_counters["already_finished"] =
          placement.choice->finished;
    }
  }

  const SelectionFacts& source() const {
    return *placement.plan.steps[placement.choice->source].modules.front().facts.selection;
  }

  const RunOptions options;
  const Placement placement;
  run::Monitor monitor;
  run::Scheduler scheduler;
  run::Steering steering;
  run::Ports ports;
  std::shared_ptr<InputSelection> selection;
  std::atomic<bool> started = false;
  std::atomic<bool> was_stopped = false;  ///< When the run ended.
};

Pipeline::Pipeline(const Graph& graph, RunOptions options)
    : state_(std::make_unique<State>(graph, std::move(options))) {}

Pipeline::~Pipeline() = default;

const Plan& Pipeline::plan() const { return state_->placement.plan; }

RunReport Pipeline::run() {
  for (const Diagnostic& issue : plan().issues) {
    if (issue.severity == Severity::Error) throw Error(issue);
  }
  if (state_->started.exchange(true)) throw std::logic_error("a Pipeline runs only once");
  run::Monitor& monitor = state_->monitor;
  try {
    if (state_->options.resume) remove_abandoned_files();
    monitor.start();
    const run::Hookups hookups{state_->ports.hand_over(monitor), state_->steering.timed_steps(),
                               state_->selection};
    run::Network network =
        run::build_network(plan(), state_->options, state_->placement.device, monitor, hookups);
    if (state_->options.fed) check_holds_nothing_back(network);
    state_->scheduler.run(std::move(network));
  } catch (const Error& error) {
    monitor.run_aborted(error.diagnostic());
  } catch (...) {
    monitor.run_aborted(diagnose_current_exception());
  }
  state_->ports.close_all();
  state_->scheduler.end_feeding();
  if (!state_->scheduler.was_stopped()) state_->steering.report_unreached(monitor);
  state_->was_stopped = state_->scheduler.was_stopped();
  monitor.finish();
  return statistics();
}

void Pipeline::measure_latency() { state_->monitor.measure_latency(); }

RunReport Pipeline::statistics() const {
  RunReport report = state_->monitor.statistics();
  state_->scheduler.add_statistics(report);
  // A stop() that comes after the end has stopped nothing.
  report.stopped = report.running ? state_->scheduler.was_stopped() : state_->was_stopped.load();
  return report;
}

void Pipeline::stop() { state_->scheduler.stop(); }

Progress Pipeline::progress() const {
  Progress progress = state_->monitor.progress();
  if (const auto& choice = state_->placement.choice; choice && progress.total) {
    const Facts& facts = plan().steps[choice->source].modules.front().facts;
    if (!facts.frame_count) return progress;
    const auto own = static_cast<uint64_t>(
        std::llround(static_cast<double>(*facts.frame_count) * choice->share));
    progress.total = std::max(progress.done, std::min(*progress.total, own));
  }
  return progress;
}

void Pipeline::set(const std::string& module_id, const Properties& changes,
                   std::optional<uint64_t> at_frame) {
  state_->steering.set(module_id, changes, at_frame);
}

void Pipeline::set(const std::string& module_id, const std::string& property, const Value& value,
                   std::optional<uint64_t> at_frame) {
  Properties changes;
  // An unset value would name no property, and so escape the checks.
  changes.set(property, std::holds_alternative<std::monostate>(value) ? std::string() : value);
  set(module_id, changes, at_frame);
}

void Pipeline::send(const std::string& module_id, Command command,
                    std::optional<uint64_t> at_frame) {
  state_->steering.send(module_id, std::move(command), at_frame);
}

void Pipeline::stop_at(uint64_t frame) { state_->steering.stop_at(frame); }

void Pipeline::control(std::string_view line) {
  using enum run::ControlLine::Verb;
  const std::optional<run::ControlLine> order = run::parse_control_line(line);
  if (!order) return;
  const auto& [verb, at_frame, module_id, command, values] = *order;
  if (verb == Set) return set(module_id, values, at_frame);
  if (verb == Send) return send(module_id, {command, values}, at_frame);
  at_frame ? stop_at(*at_frame) : stop();
}

std::shared_ptr<FramePort> Pipeline::port(const std::string& module_id) {
  return state_->ports.claim(module_id);
}

ChosenInputs Pipeline::chosen_inputs() const {
  const std::optional<run::InputChoice>& choice = state_->placement.choice;
  if (!choice) return {};
  ChosenInputs chosen{.finished = choice->finished};
  for (size_t index = 0; index < choice->positions.size(); ++index) {
    const size_t position = choice->positions[index];
    chosen.inputs.push_back(
        {position, choice->groups[index], state_->source().input(position).path});
  }
  return chosen;
}

bool Pipeline::feed(std::span<const size_t> positions) {
  if (!state_->options.fed) throw std::logic_error("Pipeline::feed needs RunOptions::fed");
  if (!state_->selection) return false;
  const size_t count = state_->source().input_count;
  for (const size_t position : positions) {
    if (position < count) continue;
    throw Error("E931", fmt::format("there is no input {}; the source has {}", position, count),
                "Take the positions from Pipeline::chosen_inputs.");
  }
  return state_->scheduler.feed([&] { state_->selection->add(positions); });
}

void Pipeline::remove_abandoned_files() const {
  if (!state_->placement.choice) return;
  for (const std::string& folder : state_->placement.choice->output_folders) {
    framelane::remove_abandoned_files(folder);
  }
}

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace framelane
