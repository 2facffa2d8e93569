#include "run/stage.h"

#include <algorithm>

#include "framelane/image_chain.h"
#include "framelane/transfer.h"

namespace framelane::run {
namespace {

using StageList = std::vector<std::unique_ptr<Stage>>;

/// Stands in for a CUDA implementation that is not installed.
class RefuseAll final : public Step {
 public:
  explicit RefuseAll(Diagnostic reason) : reason_(std::move(reason)) {
    reason_.severity = Severity::Warning;
  }
  StepTraits traits() const override { return {.cheap = true}; }
  void process(Frame frame, StepContext& context) override {
    std::call_once(reported_, [&] { context.report(reason_); });
    context.refuse(std::move(frame));
  }

 private:
  Diagnostic reason_;
  std::once_flag reported_;
};

void append(StageList& stages, Stages steps, bool on_device, bool is_fallback) {
  for (std::unique_ptr<Step>& step : steps) {
    auto stage = std::make_unique<Stage>();
    stage->traits = step->traits();
    stage->interactive = dynamic_cast<InteractiveStep*>(step.get());
    stage->step = std::move(step);
    stage->on_device = on_device;
    stage->is_fallback = is_fallback;
    stages.push_back(std::move(stage));
  }
}

Stages create_chain(const PlanStep& step, const StepSetup& setup) {
  ImageChain chain;
  for (const PlanModule& module : step.modules) {
    chain.append(module.id, *module.schema, module.properties);
  }
  return make_stages(setup.device != nullptr
                         ? setup.device->create_chain_step(std::move(chain), setup.optimisations)
                         : make_cpu_chain_step(std::move(chain)));
}

Stages create_on_device(const ModuleSchema& schema, const StepSetup& setup, Registry& registry) {
  if (schema.role == Role::Transfer) return schema.create(setup);
  StepFactory factory;
  try {
    factory = registry.cuda_factory(schema.name);
  } catch (const Error& error) {
    if (!schema.falls_back_to_cpu) throw;
    return make_stages(std::make_unique<RefuseAll>(error.diagnostic()));
  }
  return factory(setup);
}

bool uses_device_memory(const std::vector<Pin>& pins) {
  return std::ranges::any_of(pins, [](const Pin& pin) {
    return pin.memory == PinMemory::OfDevice || pin.memory == PinMemory::CudaDevice;
  });
}

void add_attachments(std::vector<std::string>& names, const std::vector<Pin>& pins) {
  for (const Pin& pin : pins) {
    names.insert(names.end(), pin.attachments.begin(), pin.attachments.end());
  }
}

/// The CPU implementation, between the copies that its pins need.
void append_fallback_route(StageList& stages, const PlanStep& step, StepSetup setup) {
  stages.back()->may_refuse = true;
  setup.device = nullptr;
  const auto append_copy = [&](MemoryType to, const std::vector<Pin>& pins,
                               std::vector<std::string> attachments) {
    const bool content = uses_device_memory(pins);
    if (!content && attachments.empty()) return;
    append(stages, make_stages(make_transfer_step({to, content, std::move(attachments)})), true,
           true);
  };
  std::vector<std::string> attachments;
  add_attachments(attachments, step.pins.inputs);
  append_copy(MemoryType::Host, step.pins.inputs, attachments);
  append(stages, step.modules.front().schema->create(setup), false, true);
  if (step.pins.outputs.empty()) return;
  add_attachments(attachments, step.pins.outputs);
  append_copy(MemoryType::CudaDevice, step.pins.outputs, attachments);
}

StepSetup setup_for(const PlanStep& step, StepSetup setup) {
  const PlanModule& module = step.modules.front();
  setup.id = module.id;
  setup.properties = module.properties;
  setup.facts = module.facts;
  setup.contract = module.contract;
  for (const PlanModule& next : std::span(step.modules).subspan(1)) {
    setup.followers.push_back(
        {next.id, next.schema->name, next.properties, next.facts, next.contract});
  }
  if (step.reduces_for) {
    setup.tolerated_reduction =
        [operation = step.reduces_for->schema->create_operation(step.reduces_for->properties)](
            const ImageFormat& format) { return operation->tolerated_reduction(format); };
  }
  return setup;
}

}  // namespace

StageList create_stages(const PlanStep& step, StepSetup setup, Registry& registry, Device* device) {
  const bool on_device = step.device == DeviceKind::Cuda;
  setup = setup_for(step, std::move(setup));
  setup.device = on_device ? device : nullptr;

  const ModuleSchema& schema = *step.modules.front().schema;
  StageList stages;
  append(stages,
         schema.create_operation ? create_chain(step, setup)
         : on_device             ? create_on_device(schema, setup, registry)
                                 : schema.create(setup),
         on_device, false);
  if (stages.empty()) throw std::logic_error(schema.name + " made no step");
  if (on_device && schema.falls_back_to_cpu) append_fallback_route(stages, step, setup);

  Stage& first = *stages.front();
  first.is_first = true;
  first.zips = first.traits.join == JoinMode::Zip;
  first.join = dynamic_cast<JoinStep*>(first.step.get());
  first.led = dynamic_cast<LedByFirstInput*>(first.step.get());
  if (step.pins.inputs.empty() && first.traits.kind < StepKind::Serial) {
    first.traits.kind = StepKind::Serial;
  }
  stages.back()->is_last = true;
  stages.back()->is_sink = step.pins.outputs.empty();
  stages.back()->output_pins = static_cast<int>(step.pins.outputs.size());
  for (const auto& stage : stages) {
    stage->stage_count = static_cast<int>(stages.size());
    if (!setup.optimisations.batching) stage->traits.max_batch = 1;
    if (stage->on_device) stage->replayer = device->create_replayer(setup.optimisations.graphs);
  }
  return stages;
}

void allow_restart(Stage& stage, const PlanStep& step, const StepSetup& setup) {
  if (stage.traits.kind < StepKind::Serial || stage.stage_count > 1 || stage.on_device ||
      stage.traits.keeps_frames || stage.join != nullptr || stage.led != nullptr ||
      step.pins.inputs.empty() || step.pins.outputs.empty()) {
    return;
  }
  stage.remake = [&stage, &step, own = setup_for(step, setup)] {
    std::unique_ptr<Step> fresh = std::move(step.modules.front().schema->create(own).at(0));
    for (const auto& [id, changed] : stage.changed_properties) fresh->reconfigure(id, changed);
    return fresh;
  };
}

void join_graph(Stage& first, Stage& last, Stage& next) {
  if (last.stage_count != 1 || next.stage_count != 1 || first.zips || next.zips ||
      std::max(first.traits.kind, next.traits.kind) > StepKind::Serial) {
    throw std::logic_error("a module that shares a graph must be one step that does not block");
  }
  last.graph_goes_on = true;
  next.replayer = first.replayer;
  first.traits.kind = std::max(first.traits.kind, next.traits.kind);
  first.traits.max_batch = std::min(first.traits.max_batch, next.traits.max_batch);
  const int limit = next.traits.max_concurrency;
  int& joint_limit = first.traits.max_concurrency;
  if (limit > 0) joint_limit = joint_limit > 0 ? std::min(joint_limit, limit) : limit;
}

}  // namespace framelane::run
