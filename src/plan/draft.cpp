#include "plan/draft.h"

#include <fmt/core.h>

#include <utility>

#include "core/pinned_source.h"

namespace framelane::planner {

std::vector<std::vector<size_t>> consumers_of(const std::vector<Node>& nodes) {
  std::vector<std::vector<size_t>> consumers(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    for (const auto& input : nodes[index].inputs) {
      if (input) consumers[input->node].push_back(index);
    }
  }
  return consumers;
}

Diagnostic located(const Error& error, const Location& location) {
  Diagnostic diagnostic = error.diagnostic();
  if (diagnostic.location.file.empty()) diagnostic.location = location;
  return diagnostic;
}

void configure(Node& node) {
  Pins pins = node.schema().pins;
  if (node.schema().configure) node.schema().configure(node.module.properties, pins);
  apply_pinned_memory(node.module.properties, pins);
  node.pins = std::move(pins);
  node.inputs.assign(node.pins.inputs.size(), std::nullopt);
}

Node make_node(std::string id, const ModuleSchema& schema, const Properties& given) {
  Node node;
  node.module = {.id = std::move(id), .schema = &schema, .properties = schema.complete(given)};
  configure(node);
  return node;
}

Rewriter::Rewriter(Draft& draft) : draft_(draft), old_(std::exchange(draft.nodes, {})) {
  for (const Node& node : old_) ids_.insert(node.module.id);
}

std::optional<Node> Rewriter::next() {
  if (new_outputs_.size() == old_.size()) return std::nullopt;
  Node node = std::move(old_[new_outputs_.size()]);
  for (auto& input : node.inputs) {
    if (input) input = new_outputs_[input->node][input->pin];
  }
  return node;
}

void Rewriter::keep(Node node) {
  std::vector<Port> outputs(node.pins.outputs.size());
  for (size_t pin = 0; pin < outputs.size(); ++pin) {
    outputs[pin] = {draft_.nodes.size(), static_cast<int>(pin)};
  }
  replace(std::move(outputs));
  draft_.nodes.push_back(std::move(node));
}

void Rewriter::replace(std::vector<Port> outputs) { new_outputs_.push_back(std::move(outputs)); }

std::optional<Port> Rewriter::find(Port from, const Insertion& insertion) const {
  for (auto [entry, end] = inserted_.equal_range(from); entry != end; ++entry) {
    const Inserted& earlier = entry->second;
    if (draft_.nodes[earlier.node].module.schema == insertion.schema &&
        earlier.properties == insertion.properties) {
      return Port{earlier.node, 0};
    }
  }
  return std::nullopt;
}

Port Rewriter::insert(Port from, const Node& consumer, const Insertion& insertion) {
  const Node& producer = draft_.nodes[from.node];
  const std::string& before = producer.nearest_user_upstream();
  const std::string& after = consumer.nearest_user_downstream();
  Node node = make_node(unique_id(fmt::format("{}_{}_{}", insertion.prefix, before, after)),
                        *insertion.schema, insertion.properties);
  if (node.pins.inputs.empty() || node.pins.outputs.empty()) {
    throw Error("E101", node.schema().name + " cannot be inserted: it lacks an input or an output",
                "Report this to the module's author.");
  }
  node.module.inserted = true;
  node.location = consumer.location;
  node.inputs[0] = from;
  node.arriving = node.leaving = producer.leaving;
  node.user_before = before;
  node.user_after = after;
  node.why_inserted = insertion.why;

  const std::string detail = insertion.detail.empty() ? "" : " (" + insertion.detail + ")";
  draft_.issues.push_back({Severity::Info, "I_BRIDGE_INSERTED", consumer.location,
                           fmt::format("Auto-inserting {}{} between '{}' and '{}'",
                                       node.schema().name, detail, before, after)});
  inserted_.emplace(from, Inserted{insertion.properties, draft_.nodes.size()});
  draft_.nodes.push_back(std::move(node));
  return {draft_.nodes.size() - 1, 0};
}

std::string Rewriter::unique_id(const std::string& wanted) {
  std::string id = wanted;
  for (int number = 2; !ids_.insert(id).second; ++number) id = fmt::format("{}_{}", wanted, number);
  return id;
}

}  // namespace framelane::planner
