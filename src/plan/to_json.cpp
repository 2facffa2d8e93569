#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/json_dump.h"
#include "core/passwords.h"
#include "core/value_json.h"
#include "framelane/derivation.h"
#include "framelane/plan.h"
#include "plan/pin_memory.h"

namespace framelane {
namespace {

using Json = nlohmann::ordered_json;
/// The memory of each connected pin, by step and pin.
using PinMemories = std::map<std::pair<size_t, int>, MemoryType>;

Json issues_to_json(const Diagnostics& issues) {
  Json list = Json::array();
  for (const Diagnostic& found : issues) {
    const Diagnostic issue = without_passwords(found);
    Json& entry = list.emplace_back();
    entry["level"] = to_string(issue.severity);
    entry["code"] = issue.code;
    entry["location"] = issue.location.path;
    entry["message"] = issue.message;
    if (!issue.fix.empty()) entry["suggestion"] = issue.fix;
    if (!issue.location.file.empty()) entry["file"] = issue.location.file;
    if (issue.location.line > 0) entry["line"] = issue.location.line;
    if (issue.location.column > 0) entry["column"] = issue.location.column;
  }
  return list;
}

Json pins_to_json(const std::vector<Pin>& pins, size_t step, DeviceKind device,
                  const PinMemories& connected) {
  Json list = Json::array();
  for (size_t pin = 0; pin < pins.size(); ++pin) {
    const auto edge = connected.find({step, static_cast<int>(pin)});
    const auto memory =
        edge != connected.end() ? edge->second : planner::memory_of(pins[pin], device);
    Json& entry = list.emplace_back();
    entry["name"] = pins[pin].name;
    entry["memory"] = memory ? Json(to_string(*memory)) : Json();
  }
  return list;
}

Json origins_to_json(const PlanStep& step) {
  Json list = Json::array();
  for (const PlanModule& module : step.modules) {
    if (!module.contract) continue;
    for (const ValueOrigin& origin : module.contract->origins) {
      Json& entry = list.emplace_back();
      entry["module"] = module.id;
      entry["name"] = origin.name;
      entry["value"] = value_to_json<Json>(origin.value);
      entry["source"] = origin.source;
      if (!origin.conflict.empty()) entry["conflict"] = origin.conflict;
    }
  }
  return list;
}

Json steps_to_json(const Plan& plan) {
  PinMemories inputs;
  PinMemories outputs;
  for (const PlanEdge& edge : plan.edges) {
    inputs[{edge.to, edge.to_pin}] = outputs[{edge.from, edge.from_pin}] = edge.memory;
  }
  Json list = Json::array();
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const PlanStep& step = plan.steps[index];
    Json& entry = list.emplace_back();
    entry["id"] = step.id;
    entry["type"] = step.type;
    entry["device"] = to_string(step.device);
    entry["inserted"] = step.inserted;
    entry["fused"] = Json::array();
    for (const PlanModule& module : step.modules) {
      if (step.modules.size() > 1 && !module.inserted) entry["fused"].push_back(module.id);
    }
    entry["reason"] = step.reason;
    if (step.joins_graph) entry["joins_graph"] = true;
    if (Json values = origins_to_json(step); !values.empty()) entry["values"] = std::move(values);
    entry["inputs"] = pins_to_json(step.pins.inputs, index, step.device, inputs);
    entry["outputs"] = pins_to_json(step.pins.outputs, index, step.device, outputs);
  }
  return list;
}

Json edges_to_json(const Plan& plan) {
  Json list = Json::array();
  for (const PlanEdge& edge : plan.edges) {
    Json& entry = list.emplace_back();
    entry["from"] = plan.steps[edge.from].id;
    entry["from_pin"] = plan.steps[edge.from].pins.outputs[edge.from_pin].name;
    entry["to"] = plan.steps[edge.to].id;
    entry["to_pin"] = plan.steps[edge.to].pins.inputs[edge.to_pin].name;
    entry["kinds"] = Json::array();
    for (const FrameKind kind : edge.kinds.values()) entry["kinds"].push_back(to_string(kind));
    entry["memory"] = to_string(edge.memory);
  }
  return list;
}

}  // namespace

std::string plan_to_json(const Plan& plan) {
  Json json;
  json["steps"] = steps_to_json(plan);
  json["edges"] = edges_to_json(plan);
  json["issues"] = issues_to_json(plan.issues);
  return dump_json(json) + '\n';
}

std::string validation_to_json(const Graph& graph, const Plan& plan) {
  Json json;
  json["success"] = plan.is_valid();
  const auto parse_error =
      std::ranges::find(graph.diagnostics, Severity::Error, &Diagnostic::severity);
  if (parse_error != graph.diagnostics.end()) {
    json["error"] = parse_error->message;
    json["line"] = parse_error->location.line;
  }
  json["modules"] = graph.modules.size();
  json["connections"] = graph.connections.size();
  json["issues"] = issues_to_json(plan.issues);
  return dump_json(json) + '\n';
}

}  // namespace framelane
