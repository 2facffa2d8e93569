#include <algorithm>
#include <utility>

#include "plan/passes.h"

namespace framelane::planner {
namespace {

/// The nearest module downstream of a node that says which tensors it takes.
struct Demand {
  const TensorSet* tensors = nullptr;
  bool is_next = false;
};

std::vector<Demand> find_demands(const std::vector<Node>& nodes) {
  std::vector<Demand> demands(nodes.size());
  for (size_t index = nodes.size(); index-- > 0;) {
    const Node& node = nodes[index];
    Demand demand = demands[index];
    if (node.schema().derive) demand.is_next = false;
    if (node.module.facts.takes) demand = {node.module.facts.takes.get(), true};
    if (demand.tensors == nullptr) continue;
    for (const auto& input : node.inputs) {
      if (input) demands[input->node] = demand;
    }
  }
  return demands;
}

/// What leaves the node that feeds the first connected input; null if nothing is known of it.
const Contract* upstream_of(const Node& node, const std::vector<Node>& nodes) {
  const auto input = std::ranges::find_if(node.inputs, &std::optional<Port>::has_value);
  return input != node.inputs.end() ? nodes[(*input)->node].module.contract.get() : nullptr;
}

/// A module that derives nothing hands on the notes, and the tensors if it hands on its frames.
Contract passed_on(const Node& node, const Contract& upstream) {
  const bool keeps_content = !node.pins.outputs.empty() && node.pins.outputs[0].kinds.empty();
  Contract contract{.inputs = upstream.outputs,
                    .outputs = keeps_content ? upstream.outputs : std::vector<TensorSpec>{},
                    .notes = upstream.notes};
  sign(contract, node.member);
  return contract;
}

void derive_values(Node& node, const Contract* upstream, Demand demand, Diagnostics& issues) {
  Derivation derivation(node.schema(), node.module.properties, node.given);
  // These values are in place already. This names their source, and the module may still overrule.
  for (const std::string& name : node.member.from_manifest) {
    derivation.infer(name, node.module.properties.values().at(name),
                     node.member.element->manifest_file);
  }
  derivation.facts = node.module.facts;
  derivation.arriving = node.arriving;
  if (demand.tensors != nullptr) derivation.wanted = demand.tensors->tensors;
  derivation.is_wanted_next = demand.is_next;
  if (upstream != nullptr) {
    derivation.contract = {.inputs = upstream->outputs, .notes = upstream->notes};
  }
  node.schema().derive(derivation);

  for (Diagnostic& issue : derivation.issues) {
    if (issue.location.file.empty()) issue.location = node.location;
    issues.push_back(std::move(issue));
  }
  derivation.contract.origins = derivation.origins();
  sign(derivation.contract, node.member);
  node.module.properties = derivation.properties();
  node.module.contract = std::make_shared<Contract>(std::move(derivation.contract));
}

}  // namespace

Draft derive(Draft draft) {
  const std::vector<Demand> demands = find_demands(draft.nodes);
  // What follows a mistake would only repeat it.
  std::vector<bool> failed(draft.nodes.size());
  const auto has_failed = [&](const auto& input) { return input && failed[input->node]; };
  for (size_t index = 0; index < draft.nodes.size(); ++index) {
    Node& node = draft.nodes[index];
    failed[index] = std::ranges::any_of(node.inputs, has_failed);
    if (failed[index]) continue;
    const Contract* upstream = upstream_of(node, draft.nodes);
    try {
      if (node.schema().derive) {
        derive_values(node, upstream, demands[index], draft.issues);
      } else if (upstream != nullptr) {
        node.module.contract = std::make_shared<Contract>(passed_on(node, *upstream));
      } else if (!node.member.prefix.empty()) {
        // A part's contract also tells which composite it belongs to.
        node.module.contract = std::make_shared<Contract>(passed_on(node, {}));
      }
    } catch (const Error& error) {
      draft.issues.push_back(located(error, node.location));
      failed[index] = true;
    }
  }
  return draft;
}

}  // namespace framelane::planner
