#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "graph/text.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

using Consumers = std::vector<std::vector<size_t>>;

/// The nodes of one step, in the order they apply.
struct Run {
  std::vector<size_t> nodes;
  const Node* stencil = nullptr;
  std::string why_split;
};

bool is_link(const Node& node) {
  return node.inputs.size() == 1 && node.inputs[0] && node.pins.outputs.size() == 1;
}

bool is_operation(const Node& node) { return node.schema().create_operation && is_link(node); }

bool fuse_together(const Node& first, const Node& second) {
  if (is_operation(first) && is_operation(second)) return true;
  const std::string& group = first.schema().fusion_group;
  return !group.empty() && group == second.schema().fusion_group && is_link(first);
}

/// The operation whose result `node` alone reads, on the same device.
std::optional<size_t> fusable_producer(const Node& node, const Draft& draft,
                                       const Consumers& consumers) {
  if (!is_link(node)) return std::nullopt;
  const size_t index = node.inputs[0]->node;
  const Node& producer = draft.nodes[index];
  const bool fusable = fuse_together(producer, node) && producer.device == node.device &&
                       consumers[index].size() == 1;
  return fusable ? std::optional(index) : std::nullopt;
}

std::vector<Run> find_runs(const Draft& draft, const Consumers& consumers, bool fusion,
                           std::vector<size_t>& run_of) {
  std::vector<Run> runs;
  for (size_t index = 0; index < draft.nodes.size(); ++index) {
    const Node& node = draft.nodes[index];
    const FragmentKind kind = node.schema().fragment_kind;
    const auto producer = fusion ? fusable_producer(node, draft, consumers) : std::nullopt;
    const Node* stencil = producer ? runs[run_of[*producer]].stencil : nullptr;
    const bool splits =
        stencil != nullptr && node.device == DeviceKind::Cuda && kind != FragmentKind::Point;
    run_of[index] = producer && !splits ? run_of[*producer] : runs.size();
    if (run_of[index] == runs.size()) runs.emplace_back();

    Run& run = runs[run_of[index]];
    run.nodes.push_back(index);
    if (kind == FragmentKind::Stencil) run.stencil = &node;
    if (splits) {
      run.why_split = fmt::format(
          "a kernel of its own, since fusing would recompute the stencil "
          "of {} for every pixel read",
          quote(stencil->module.id));
    }
  }
  return runs;
}

std::string explain(const Run& run, const Draft& draft) {
  std::vector<std::string> clauses;
  const auto add = [&](const std::string& clause) {
    if (!clause.empty() && std::ranges::count(clauses, clause) == 0) clauses.push_back(clause);
  };
  if (run.nodes.size() > 1) add(fmt::format("{} operations fused", run.nodes.size()));
  for (const size_t index : run.nodes) {
    const Node& node = draft.nodes[index];
    if (!node.module.inserted) continue;
    add(fmt::format("{} because {}", run.nodes.size() > 1 ? "converts" : "inserted",
                    node.why_inserted));
  }
  add(run.why_split);
  for (const size_t index : run.nodes) add(draft.nodes[index].why_placed);

  std::string reason;
  for (const std::string& clause : clauses) reason += (reason.empty() ? "" : "; ") + clause;
  return reason;
}

PlanStep make_step(const Run& run, const Draft& draft) {
  const Node& first = draft.nodes[run.nodes.front()];
  PlanStep step{.id = first.module.id,
                .type = first.schema().name,
                .device = first.device,
                .inserted = true,
                .reason = explain(run, draft),
                .pins = {first.pins.inputs, draft.nodes[run.nodes.back()].pins.outputs}};
  for (const size_t index : run.nodes) {
    const PlanModule& module = draft.nodes[index].module;
    step.modules.push_back(module);
    if (module.inserted) continue;
    if (std::exchange(step.inserted, false)) {
      step.id = module.id;
      step.type = module.schema->name;
    } else {
      step.id += "+" + module.id;
      step.type = "Fused";
    }
  }
  return step;
}

/// An operation with a live property could later ask for the detail that was left undecoded.
std::optional<PlanModule> reduction_target(const Node& decoder, const std::vector<size_t>& readers,
                                           const Draft& draft) {
  if (decoder.schema().role != Role::Decoder || decoder.device != DeviceKind::Cpu) return {};
  if (readers.size() != 1 || !is_operation(draft.nodes[readers[0]])) return {};
  const PlanModule& reader = draft.nodes[readers[0]].module;
  const auto is_live = [](const PropertySpec& spec) { return spec.key_class == KeyClass::Runtime; };
  if (std::ranges::any_of(reader.schema->properties, is_live)) return {};
  return reader;
}

}  // namespace

Plan fuse(Draft draft, const PlanOptions& options) {
  const Consumers consumers = consumers_of(draft.nodes);
  std::vector<size_t> run_of(draft.nodes.size());
  Plan plan;
  for (const Run& run : find_runs(draft, consumers, options.optimisations.fusion, run_of)) {
    const size_t index = run.nodes.front();
    const Node& first = draft.nodes[index];
    for (size_t pin = 0; pin < first.inputs.size(); ++pin) {
      if (!first.inputs[pin]) continue;
      const Port from = *first.inputs[pin];
      plan.edges.push_back({run_of[from.node], from.pin, plan.steps.size(), static_cast<int>(pin),
                            draft.flow(from).kinds, draft.flow(from).memory});
    }
    plan.steps.push_back(make_step(run, draft));
    if (options.optimisations.reduced_decode) {
      plan.steps.back().reduces_for = reduction_target(first, consumers[index], draft);
    }
  }
  plan.issues = std::move(draft.issues);
  return plan;
}

}  // namespace framelane::planner
