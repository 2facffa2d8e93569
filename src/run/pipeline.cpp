#include "framelane/pipeline.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <thread>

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
                           .optimisations = options.optimisations};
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

}  // namespace

struct Pipeline::State {
  State(const Graph& graph, RunOptions given)
      : options(with_defaults(std::move(given))),
        placement(plan_for_this_machine(graph, options)),
        monitor(placement.plan, options, placement.device),
        scheduler(options, placement.device, monitor) {}

  /// The plan step that carries a module out, and the module.
  std::pair<size_t, const PlanModule*> find(const std::string& module_id) const {
    std::vector<std::string> ids;
    for (size_t index = 0; index < placement.plan.steps.size(); ++index) {
      for (const PlanModule& module : placement.plan.steps[index].modules) {
        if (module.id == module_id) return {index, &module};
        ids.push_back(module.id);
      }
    }
    const std::string nearest = nearest_name(module_id, ids);
    throw Error("E300", fmt::format("the pipeline has no module '{}'", module_id),
                nearest.empty() ? "" : fmt::format("did you mean '{}'?", nearest));
  }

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
  const auto [plan_step, module] = state_->find(module_id);
  const ModuleSchema& schema = *module->schema;
  const PropertySpec* spec = schema.property(property);
  if (spec == nullptr || spec->key_class != KeyClass::Runtime) {
    throw Error(
        "E200",
        fmt::format("{} has no property '{}' that can change while running", schema.name, property),
        fmt::format("see `framelane describe {}`", schema.name));
  }
  const std::lock_guard lock(state_->live_mutex);
  Properties& current =
      state_->live_properties.emplace(module_id, module->properties).first->second;
  Properties changed = current;
  changed.set(property, spec->coerce(value));
  if (Pins pins = schema.pins; schema.configure) schema.configure(changed, pins);
  current = changed;
  state_->scheduler.post(plan_step, [module_id, changed](run::Stage& stage, StepContext&) {
    stage.step->reconfigure(module_id, changed);
  });
}

void Pipeline::send(const std::string& module_id, Command command) {
  struct Delivery {
    Command command;
    std::atomic<bool> understood = false;
    std::atomic<int> stages_asked = 0;
  };
  auto delivery = std::make_shared<Delivery>();
  delivery->command = std::move(command);
  state_->scheduler.post(
      state_->find(module_id).first, [delivery](run::Stage& stage, StepContext& context) {
        if (stage.step->on_command(delivery->command, context)) delivery->understood = true;
        if (++delivery->stages_asked == stage.stage_count && !delivery->understood) {
          context.report({.severity = Severity::Warning,
                          .code = "W900",
                          .message = fmt::format("unknown command '{}'", delivery->command.name)});
        }
      });
}

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

}  // namespace framelane
