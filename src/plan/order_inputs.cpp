#include "plan/order_inputs.h"

#include <utility>

#include "graph/text.h"

namespace framelane::planner {
namespace {

bool gives_records(Port port, const Draft& draft) {
  while (true) {
    const Node& node = draft.nodes[port.node];
    if (port.pin >= std::ssize(node.pins.outputs)) return false;  // Its probe failed.
    const KindSet kinds = node.pins.outputs[port.pin].kinds;
    if (!kinds.empty() || node.inputs.empty() || !node.inputs[0])
      return kinds == KindSet{FrameKind::Records};
    port = *node.inputs[0];
  }
}

/// Why `first` is meant to lie over `second`; null if nothing suggests so.
const char* why_on_top(const Facts& first, const Facts& second) {
  const int64_t first_area = int64_t{first.width} * first.height;
  const int64_t second_area = int64_t{second.width} * second.height;
  if (first_area > 0 && second_area > 0 && first_area != second_area) {
    return first_area < second_area ? "its pictures are the smaller" : nullptr;
  }
  return first.frame_count == 1U && second.frame_count != 1U ? "it is a single picture" : nullptr;
}

}  // namespace

bool has_side_input(const Node& node) {
  const std::vector<Pin>& pins = node.pins.inputs;
  return pins.size() == 2 && pins[0].required && !pins[1].required &&
         pins[0].kinds == pins[1].kinds;
}

void order_inputs(Node& node, Draft& draft) {
  if (!node.may_swap_inputs || !node.inputs[0] || !node.inputs[1]) return;
  if (gives_records(*node.inputs[1], draft)) return;
  if (!gives_records(*node.inputs[0], draft)) {
    const Node& first = draft.nodes[node.inputs[0]->node];
    const char* reason = why_on_top(first.leaving, draft.nodes[node.inputs[1]->node].leaving);
    if (reason == nullptr) return;
    const std::string side = node.module.id + '.' + node.pins.inputs[1].name;
    draft.issues.push_back(
        {Severity::Info, "I_INPUTS_ORDERED", node.location,
         quote(first.module.id) + " feeds " + quote(side) + ", because " + reason,
         "To choose for yourself, name that pin in a connection."});
  }
  std::swap(node.inputs[0], node.inputs[1]);
}

}  // namespace framelane::planner
