// Pipeline text and manifests. Each is also planned and printed, with the tests' made-up modules,
// which touch no file, device or network.

#include <algorithm>
#include <utility>

#include "fuzz/check.h"
#include "graph/json_tree.h"
#include "plan/made_up_modules.h"

namespace framelane::fuzz {
namespace {

void check_reading(const Graph& graph, std::string_view text) {
  for (const Diagnostic& issue : graph.diagnostics) {
    require(!issue.code.empty() && !issue.message.empty() && !issue.fix.empty(),
            "a diagnostic has a code, a message and a fix");
    require(issue.location.line <= std::ranges::count(text, '\n') + 1, "its line is in the text");
  }
  if (has_errors(graph.diagnostics)) return;
  for (const GraphModule& module : graph.modules) {
    require(!module.type.empty(), "a module that was read has a type");
  }
}

void check_is_json(const std::string& text) {
  Diagnostics problems;
  require(parse_json_tree(text, TextPositions(text, ""), problems) && problems.empty(),
          "JSON output is valid JSON");
}

bool check_planning(const Graph& graph, size_t variant) {
  const PlanOptions choices[] = {{.threads = 4},
                                 {.device = DeviceChoice::Cuda, .optimize = true},
                                 {.no_gpu_reason = "none", .strict = true, .optimize = true}};
  const Plan plan =
      make_plan(graph, testing::made_up_registry(), choices[variant % std::size(choices)]);
  require(plan.is_valid() == !plan.steps.empty(), "a plan has steps or errors");
  require(!plan.is_valid() || !has_errors(graph.diagnostics), "bad text gives no plan");
  for (const PlanEdge& edge : plan.edges) {
    require(edge.from < edge.to && edge.to < plan.steps.size(), "producers come first");
  }
  for (const Diagnostic& issue : plan.issues) require(!to_string(issue).empty(), "issues print");
  check_is_json(plan.is_valid() ? plan_to_json(plan) : validation_to_json(graph, plan));
  if (!plan.is_valid()) return false;
  for (const auto show : {plan_to_text, plan_to_diagram, plan_to_dot}) {
    require(!show(plan).empty(), "a plan prints");
  }
  return true;
}

/// That is the only property that the planner itself takes for a file's name.
Graph without_manifests(Graph graph) {
  for (GraphModule& module : graph.modules) {
    std::erase_if(module.properties, [](const GraphProperty& p) { return p.name == "manifest"; });
  }
  return graph;
}

bool check_json(std::string_view text) {
  Graph graph = parse_json_pipeline(text, "fuzz.json");
  check_reading(graph, text);
  return check_planning(without_manifests(std::move(graph)), text.size());
}

/// Each line of `text` that starts with `--set ` is applied as an override instead.
bool check_line(std::string_view text) {
  constexpr std::string_view kOverride = "\n--set ";
  size_t at = text.find(kOverride);
  Graph graph = parse_line_pipeline(text.substr(0, at));
  while (at != std::string_view::npos) {
    const size_t start = at + kOverride.size();
    at = text.find(kOverride, start);
    graph.apply_override(text.substr(start, at - start));
  }
  check_reading(graph, text);
  return check_planning(without_manifests(std::move(graph)), text.size());
}

bool check_manifest(std::string_view text) {
  Graph graph = parse_line_pipeline("Files id=files ! CpuFilter id=filter stage-id=one ! Save");
  for (GraphModule& module : graph.modules) {
    module.properties.push_back({"manifest", temporary_path("manifest.json")});
  }
  temporary_file("manifest.json", text);
  return check_planning(graph, text.size());
}

const CheckTable kPipelineChecks{
    {"json", check_json}, {"line", check_line}, {"manifest", check_manifest}};

}  // namespace
}  // namespace framelane::fuzz
