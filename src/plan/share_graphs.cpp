#include <fmt/core.h>

#include "graph/text.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

bool may_share(const PlanStep& step) {
  const PlanModule& module = step.modules.front();
  const ModuleSchema& schema = *module.schema;
  return step.device == DeviceKind::Cuda && step.pins.inputs.size() == 1 &&
         step.pins.outputs.size() <= 1 && !schema.falls_back_to_cpu && schema.shares_graph &&
         schema.shares_graph(module.properties);
}

}  // namespace

Plan share_graphs(Plan plan) {
  std::vector<int> consumer_counts(plan.steps.size());
  for (const PlanEdge& edge : plan.edges) consumer_counts[edge.from] += 1;
  for (const PlanEdge& edge : plan.edges) {
    const PlanStep& producer = plan.steps[edge.from];
    PlanStep& consumer = plan.steps[edge.to];
    if (consumer_counts[edge.from] != 1 || !may_share(producer) || !may_share(consumer)) continue;
    consumer.joins_graph = true;
    consumer.reason += fmt::format("; in one CUDA graph with {}", quote(producer.id));
  }
  return plan;
}

}  // namespace framelane::planner
