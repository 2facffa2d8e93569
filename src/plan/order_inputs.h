#pragma once

#include "plan/draft.h"

namespace framelane::planner {

/// Whether the module has a main input and an optional one that takes the same kinds, as an overlay
/// has. ApraPipes has one name for both, so a file may not say which connection is which.
bool has_side_input(const Node& node);

/// Where the file does not say, gives the side input the records, else the smaller pictures, else
/// the still. The node's producers are in `draft`, and have been probed.
void order_inputs(Node& node, Draft& draft);

}  // namespace framelane::planner
