#pragma once

#include <algorithm>

#include "plan/draft.h"

namespace framelane::planner {

/// Whether the frames of an input leave as an attachment, which the output names after that pin.
/// They then stay where they are, and have no say in the output's kind or memory.
inline bool is_bundled(const Node& node, size_t input) {
  return !node.pins.outputs.empty() &&
         std::ranges::count(node.pins.outputs[0].attachments, node.pins.inputs[input].name) > 0;
}

}  // namespace framelane::planner
