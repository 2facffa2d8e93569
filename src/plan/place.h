#pragma once

#include <string>

#include "plan/draft.h"

namespace framelane::planner {

/// Why CUDA does not suit the node's properties and input; empty when it does.
std::string objection_to_cuda(const Node& node);

}  // namespace framelane::planner
