#include "run/steering.h"

#include <fmt/format.h>

#include <utility>

#include "graph/text.h"
#include "plan/element.h"
#include "run/scheduler.h"

namespace framelane::run {
namespace {

constexpr size_t kMostWaiting = 100'000;

bool is_live(const PropertySpec* spec) {
  return spec != nullptr && spec->key_class == KeyClass::Runtime;
}

Error not_live(const std::string& id, const std::string& property,
               const std::vector<Target>& targets) {
  std::set<std::string> live;
  for (const Target& target : targets) {
    for (const PropertySpec& spec : target.module->schema->properties) {
      if (is_live(&spec)) live.insert(spec.name);
    }
  }
  return {"E200",
          fmt::format("'{}' has no property {} that can change while running", id, quote(property)),
          live.empty() ? "none of its properties can; set it before the run"
                       : fmt::format("these can: {}", fmt::join(live, ", "))};
}

/// The module's properties after `changes`, from those in `known` or else the plan's. Throws Error
/// if they contradict each other.
Properties changed(const PlanModule& module, const std::map<std::string, Properties>& known,
                   const Properties& changes) {
  const auto found = known.find(module.id);
  Properties properties = found != known.end() ? found->second : module.properties;
  for (const auto& [name, value] : changes.values()) properties.set(name, value);
  const ModuleSchema& schema = *module.schema;
  if (Pins pins = schema.pins; schema.configure) schema.configure(properties, pins);
  if (schema.create_operation) schema.create_operation(properties);
  return properties;
}

/// A refused request costs no frame, so it is no failure of the run.
template <class Request>
void warn_if_refused(StepContext& context, const Request& request) {
  try {
    request();
  } catch (const FatalError&) {
    throw;
  } catch (const Error& error) {
    Diagnostic refusal = error.diagnostic();
    refusal.severity = Severity::Warning;
    refusal.message = fmt::format("a request was refused ({}): {}", refusal.code, refusal.message);
    refusal.code = "W915";
    context.report(std::move(refusal));
  }
}

}  // namespace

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
  throw Error("E300", "the pipeline has no module " + quote(id),
              suggest(id, ids, "`framelane plan` shows the ids."));
}

void Steering::set(const std::string& module_id, const Properties& changes, When at_frame) {
  const std::vector<Target> targets = find_targets(plan_, module_id);
  std::set<std::string> taken;
  std::vector<std::pair<Target, Properties>> shares;
  for (const Target& target : targets) {
    Properties share;
    for (const auto& [name, value] : changes.values()) {
      const PropertySpec* spec = target.module->schema->property(name);
      if (!is_live(spec)) continue;
      share.set(name, spec->coerce(value));
      taken.insert(name);
    }
    if (!share.values().empty()) shares.emplace_back(target, std::move(share));
  }
  for (const auto& [name, value] : changes.values()) {
    if (!taken.contains(name)) throw not_live(module_id, name, targets);
  }
  // What a later change must agree with is known only when its frame comes.
  if (!at_frame) check_now(shares);
  for (const auto& share : shares) {
    const auto apply = [this, share, at_frame](Stage& stage, StepContext& context) {
      warn_if_refused(context, [&] {
        const PlanModule& module = *share.first.module;
        Properties properties = changed(module, stage.changed_properties, share.second);
        stage.step->reconfigure(module.id, properties);
        stage.changed_properties[module.id] = properties;
        const std::lock_guard lock(mutex_);
        if (at_frame) latest_properties_[module.id] = std::move(properties);
      });
    };
    post(share.first.plan_step, apply, at_frame);
  }
}

void Steering::check_now(const std::vector<std::pair<Target, Properties>>& changes) {
  const std::lock_guard lock(mutex_);
  std::map<std::string, Properties> checked;
  for (const auto& [target, share] : changes) {
    checked[target.module->id] = changed(*target.module, latest_properties_, share);
  }
  for (auto& [id, properties] : checked) latest_properties_[id] = std::move(properties);
}

void Steering::send(const std::string& module_id, Command command, When at_frame) {
  struct Delivery {
    Command command;
    std::atomic<bool> understood = false;
    std::atomic<size_t> steps_left = 0;
  };
  std::set<size_t> steps;
  for (const Target& target : find_targets(plan_, module_id)) steps.insert(target.plan_step);
  auto delivery = std::make_shared<Delivery>();
  delivery->command = std::move(command);
  delivery->steps_left = steps.size();
  for (const size_t step : steps) {
    auto stages_asked = std::make_shared<std::atomic<int>>();
    const auto deliver = [delivery, stages_asked](Stage& stage, StepContext& context) {
      bool knows_it = true;  // Stays so if the step refuses it.
      warn_if_refused(context,
                      [&] { knows_it = stage.step->on_command(delivery->command, context); });
      if (knows_it) delivery->understood = true;
      const bool is_last = ++*stages_asked == stage.stage_count && --delivery->steps_left == 0;
      if (!is_last || delivery->understood) return;
      context.report({.severity = Severity::Warning,
                      .code = "W900",
                      .message = "unknown command " + quote(delivery->command.name),
                      .fix = "docs/control.md lists each module's commands."});
    };
    post(step, deliver, at_frame);
  }
}

void Steering::stop_at(uint64_t frame) {
  const auto stop = [this](Stage& stage, StepContext& /*context*/) {
    if (stage.is_first) scheduler_.stop();
  };
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    const Pins& pins = plan_.steps[index].pins;
    if (pins.inputs.empty() && !pins.outputs.empty()) post(index, stop, frame);
  }
}

void Steering::post(size_t plan_step, Control control, When at_frame) {
  std::unique_lock lock(mutex_);
  if (waiting_.size() == kMostWaiting) {
    throw Error("E916",
                fmt::format("{} requests are waiting already, which is the limit", kMostWaiting),
                "Send the rest once the run has caught up.");
  }
  const uint64_t number = posted_++;
  waiting_.emplace(number, Waiting{plan_step, at_frame});
  lock.unlock();
  const auto tick_off = [this, number, apply = std::move(control)](Stage& stage,
                                                                   StepContext& context) {
    apply(stage, context);
    const std::lock_guard ticking(mutex_);
    waiting_.erase(number);
  };
  scheduler_.post(plan_step, tick_off, at_frame);
}

std::set<size_t> Steering::timed_steps() {
  const std::lock_guard lock(mutex_);
  std::set<size_t> steps;
  for (const auto& [number, waiting] : waiting_) {
    if (waiting.at_frame) steps.insert(waiting.plan_step);
  }
  return steps;
}

void Steering::report_unreached(Monitor& monitor) {
  std::unique_lock lock(mutex_);
  const std::map<uint64_t, Waiting> left = std::exchange(waiting_, {});
  lock.unlock();
  for (const auto& [number, waiting] : left) {
    if (!waiting.at_frame) continue;
    monitor.report(monitor.tally(waiting.plan_step),
                   {.severity = Severity::Warning,
                    .code = "W917",
                    .message = fmt::format("a request had no effect, because frame {} never came",
                                           *waiting.at_frame),
                    .fix = "Give an earlier frame. They count from 0."});
  }
}

}  // namespace framelane::run
