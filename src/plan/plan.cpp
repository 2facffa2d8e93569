#include "framelane/plan.h"

#include <algorithm>
#include <utility>

#include "plan/passes.h"

namespace framelane {

bool Plan::uses_cuda() const {
  return std::ranges::any_of(steps,
                             [](const PlanStep& step) { return step.device == DeviceKind::Cuda; });
}

Plan make_plan(const Graph& graph, Registry& registry, const PlanOptions& options) {
  planner::Draft draft = planner::resolve(graph, registry, options);
  if (!has_errors(draft.issues)) draft = planner::probe(std::move(draft), registry, options);
  if (!has_errors(draft.issues)) draft = planner::derive(std::move(draft));
  if (!has_errors(draft.issues)) draft = planner::negotiate(std::move(draft), registry);
  if (!has_errors(draft.issues)) draft = planner::optimize(std::move(draft), registry, options);
  if (has_errors(draft.issues)) {
    // A plan with no steps has inserted nothing.
    std::erase_if(draft.issues,
                  [](const Diagnostic& issue) { return issue.code == "I_BRIDGE_INSERTED"; });
    return {.name = graph.name, .issues = std::move(draft.issues)};
  }
  Plan plan = planner::fuse(std::move(draft), options);
  if (options.optimisations.graphs) plan = planner::share_graphs(std::move(plan));
  plan.name = graph.name;
  plan.settings = graph.settings;
  return plan;
}

}  // namespace framelane
