#include "framelane/pipeline.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <set>
#include <thread>

#include "plan/element.h"
#include "run/scheduler.h"

namespace framelane {
namespace {

constexpr int kDefaultStreams = 24;

RunOptions with_defaults(RunOptions options) {
  if (options.threads <= 0) options.threads = available_cores();
  if (options.streams <= 0) options.streams = kDefaultStreams;
  if (options.registry == nullptr) options.registry = &Registry::shared();
  options.queue_bytes = std::max<size_t>(options.queue_bytes, 1);
  return options;
}

struct Placement {
  Plan plan;
  Device* device = nullptr;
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

/// A module, and the plan step that carries it out.
struct Target {
  size_t plan_step;
  const PlanModule* module;
};

/// The module with this id, or else all the parts of the composite that has it.
std::vector<Target> find_targets(const Plan& plan, const std::string& id) {
  std::vector<Target> parts;
  std::vector<std::string> ids;
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    for (const PlanModule& module : plan.steps[index].modules) {
      if (module.id == id) return {{index, &module}};
      const std::string& written = ids.emplace_back(planner::element_id(module));
      if (written == id) parts.push_back({index, &module});
    }
  }
  if (!parts.empty()) return parts;
  const std::string nearest = nearest_name(id, ids);
  throw Error("E300", fmt::format("the pipeline has no module '{}'", id),
              nearest.empty() ? "" : fmt::format("did you mean '{}'?", nearest));
}

Error not_live(const std::string& id, const std::string& property,
               const std::vector<Target>& targets) {
  std::set<std::string> live;
  for (const Target& target : targets) {
    for (const PropertySpec& spec : target.module->schema->properties) {
      if (spec.key_class == KeyClass::Runtime) live.insert(spec.name);
    }
  }
  return {"E200",
          fmt::format("'{}' has no property '{}' that can change while running", id, property),
          live.empty() ? "none of its properties can; set it before the run"
                       : fmt::format("these can: {}", fmt::join(live, ", "))};
}

}  // namespace

struct Pipeline::State {
  State(const Graph& graph, RunOptions given)
      : options(with_defaults(std::move(given))),
        placement(plan_for_this_machine(graph, options)),
        monitor(placement.plan, options, placement.device),
        scheduler(options, placement.device, monitor) {}

  const RunOptions options;
  const Placement placement;
  run::Monitor monitor;
  run::Scheduler scheduler;
  std::atomic<bool> started = false;
  std::mutex live_mutex;
  std::map<std::string, Properties> live_properties;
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
    monitor.start();
    state_->scheduler.run(
        run::build_network(plan(), state_->options, state_->placement.device, monitor));
  } catch (const Error& error) {
    monitor.run_aborted(error.diagnostic());
  } catch (...) {
    monitor.run_aborted(diagnose_current_exception());
  }
  RunReport report = monitor.finish();
  report.stopped = state_->scheduler.was_stopped();
  report.threads = state_->options.threads;
  report.streams = state_->scheduler.streams_used();
  return report;
}

void Pipeline::stop() { state_->scheduler.stop(); }

Progress Pipeline::progress() const { return state_->monitor.progress(); }

void Pipeline::set(const std::string& module_id, const std::string& property, const Value& value) {
  const std::vector<Target> targets = find_targets(plan(), module_id);
  const std::lock_guard lock(state_->live_mutex);
  std::vector<std::pair<Target, Properties>> changes;
  for (const Target& target : targets) {
    const PlanModule& module = *target.module;
    const ModuleSchema& schema = *module.schema;
    const PropertySpec* spec = schema.property(property);
    if (spec == nullptr || spec->key_class != KeyClass::Runtime) continue;
    Properties changed =
        state_->live_properties.emplace(module.id, module.properties).first->second;
    changed.set(property, spec->coerce(value));
    if (Pins pins = schema.pins; schema.configure) schema.configure(changed, pins);
    changes.emplace_back(target, std::move(changed));
  }
  if (changes.empty()) throw not_live(module_id, property, targets);
  for (const auto& change : changes) {
    const Target& target = change.first;
    state_->live_properties[target.module->id] = change.second;
    state_->scheduler.post(target.plan_step, [change](run::Stage& stage, StepContext&) {
      stage.step->reconfigure(change.first.module->id, change.second);
    });
  }
}

void Pipeline::send(const std::string& module_id, Command command) {
  struct Delivery {
    Command command;
    std::atomic<bool> understood = false;
    std::atomic<size_t> steps_left = 0;
  };
  std::set<size_t> steps;
  for (const Target& target : find_targets(plan(), module_id)) steps.insert(target.plan_step);
  auto delivery = std::make_shared<Delivery>();
  delivery->command = std::move(command);
  delivery->steps_left = steps.size();
  for (const size_t step : steps) {
    auto stages_asked = std::make_shared<std::atomic<int>>();
    state_->scheduler.post(step, [delivery, stages_asked](run::Stage& stage, StepContext& context) {
      if (stage.step->on_command(delivery->command, context)) delivery->understood = true;
      const bool is_last = ++*stages_asked == stage.stage_count && --delivery->steps_left == 0;
      if (!is_last || delivery->understood) return;
      context.report({.severity = Severity::Warning,
                      .code = "W900",
                      .message = fmt::format("unknown command '{}'", delivery->command.name)});
    });
  }
}

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace framelane
