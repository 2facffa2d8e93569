#include "plan/resolve.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <utility>

#include "graph/text.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

constexpr size_t kMaxModules = 10'000;

Diagnostic describe_cycle(std::vector<size_t> cycle, const std::vector<Resolved>& modules) {
  constexpr size_t kMostNamed = 12;
  std::rotate(cycle.begin(), std::ranges::min_element(cycle), cycle.end());
  std::string path;
  for (size_t i = 0; i < std::min(cycle.size(), kMostNamed); ++i) {
    path += quote(modules[cycle[i]].node.module.id) + " → ";
  }
  if (cycle.size() > kMostNamed) path += "... → ";
  const Node& first = modules[cycle[0]].node;
  return {Severity::Error, "E401", first.location,
          "the connections form a cycle: " + path + quote(first.module.id),
          "Remove one of these connections."};
}

/// A module that could not be ordered has a producer that could not either, so walking upstream
/// from it ends in a cycle.
void report_cycles(const Producers& producers, const std::vector<size_t>& order,
                   const std::vector<Resolved>& modules, Diagnostics& issues) {
  std::vector<bool> ordered(modules.size());
  for (const size_t index : order) ordered[index] = true;
  std::vector<bool> visited = ordered;
  for (size_t start = 0; start < modules.size(); ++start) {
    std::vector<size_t> walk;
    size_t at = start;
    while (!visited[at]) {
      visited[at] = true;
      walk.push_back(at);
      at = *std::ranges::find_if(producers[at], [&](size_t index) { return !ordered[index]; });
    }
    walk.erase(walk.begin(), std::ranges::find(walk, at));
    if (!walk.empty()) issues.push_back(describe_cycle({walk.rbegin(), walk.rend()}, modules));
  }
}

void require_source(const std::vector<Resolved>& modules, Diagnostics& issues) {
  const auto may_be_source = [](const Resolved& module) {
    const ModuleSchema* schema = module.node.module.schema;
    return schema == nullptr || schema->category == Category::Source || module.node.inputs.empty();
  };
  if (std::ranges::any_of(modules, may_be_source)) return;
  Location location = modules[0].node.location;
  location.path = "modules";
  issues.push_back({Severity::Error, "E400", location, "the pipeline has no source",
                    "Start it with one of `framelane list-modules --category source`."});
}

std::vector<Node> reorder(std::vector<Resolved> modules, const std::vector<size_t>& order) {
  std::vector<size_t> position(modules.size());
  std::vector<Node> nodes;
  for (const size_t index : order) {
    position[index] = nodes.size();
    nodes.push_back(std::move(modules[index].node));
    for (auto& input : nodes.back().inputs) {
      if (input) input->node = position[input->node];
    }
  }
  return nodes;
}

/// A module whose `inputs` counts its pins gets one for each connection, if that is more than usual
/// and the user gave no number. ApraPipes' files never do.
void add_input_pins(Resolved& module, int64_t connections) {
  Node& node = module.node;
  if (!module.pins_are_final || connections <= std::ssize(node.inputs)) return;
  const PropertySpec* spec = node.schema().property("inputs");
  if (spec == nullptr || spec->type != PropertyType::Int || node.given.names.contains("inputs") ||
      !spec->max || static_cast<double>(connections) > *spec->max) {
    return;
  }
  node.module.properties.set("inputs", connections);
  configure(node);
}

bool check_size(const Graph& graph, Diagnostics& issues) {
  if (graph.modules.size() > kMaxModules) {
    issues.push_back({Severity::Error, "E403", graph.modules[kMaxModules].location,
                      fmt::format("the pipeline has {} modules, and the limit is {}",
                                  graph.modules.size(), kMaxModules),
                      "Split it into several pipelines."});
    return false;
  }
  if (graph.modules.empty() && !has_errors(issues)) {
    issues.push_back({Severity::Error,
                      "E402",
                      {.path = "modules"},
                      "the pipeline has no modules",
                      "Give at least a source and a sink; `framelane list-modules` shows them."});
  }
  return !graph.modules.empty();
}

}  // namespace

std::vector<size_t> topological_order(const Producers& producers) {
  std::vector<std::vector<size_t>> consumers(producers.size());
  std::vector<size_t> waiting(producers.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t index = 0; index < producers.size(); ++index) {
    for (const size_t producer : producers[index]) consumers[producer].push_back(index);
    waiting[index] = producers[index].size();
    if (waiting[index] == 0) ready.push(index);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const size_t consumer : consumers[order.back()]) {
      if (--waiting[consumer] == 0) ready.push(consumer);
    }
  }
  return order;
}

Draft resolve(const Graph& graph, Registry& registry, const PlanOptions& options) {
  Draft draft{.issues = graph.diagnostics};
  for (Diagnostic& issue : draft.issues) {
    if (!options.strict || (issue.code != "W200" && issue.code != "W201")) continue;
    issue.severity = Severity::Error;
    issue.code[0] = 'E';
  }
  if (!check_size(graph, draft.issues)) return draft;

  std::vector<Resolved> modules;
  modules.reserve(graph.modules.size());
  std::map<std::string_view, int64_t> incoming;
  for (const GraphConnection& connection : graph.connections) incoming[connection.to] += 1;
  for (auto& element : read_elements(graph, draft.issues)) {
    const GraphModule& module = graph.modules[modules.size()];
    modules.push_back(
        resolve_module(module, std::move(element), registry, options.strict, draft.issues));
    add_input_pins(modules.back(), incoming[module.id]);
  }
  const Producers producers = wire(graph, modules, draft.issues);
  const std::vector<size_t> order = topological_order(producers);
  report_cycles(producers, order, modules, draft.issues);
  require_source(modules, draft.issues);
  if (!has_errors(draft.issues)) draft.nodes = reorder(std::move(modules), order);
  return draft;
}

}  // namespace framelane::planner
