#pragma once

#include <set>
#include <string>
#include <vector>

#include "framelane/input_selection.h"
#include "framelane/pipeline.h"

namespace framelane::run {

/// The inputs that a run is to read, when that is not simply all of them.
struct InputChoice {
  size_t source = 0;  ///< The plan step that reads them.
  /// Positions in the source's list, in order.
  std::vector<size_t> positions;
  /// For each of those, the first position of the inputs that compete with it for output names.
  std::vector<size_t> groups;
  uint64_t finished = 0;  ///< Those of the shard that are left out, since their outputs are there.
  double share = 1;       ///< Of all the work, roughly.
  std::set<std::string> output_folders;
  InputSelection::Stamps stamps;
  Diagnostics issues;  ///< With an error, the rest means nothing.
};

bool chooses_inputs(const RunOptions& options);

/// Fills `{shard}` in, in each module's `path`. Returns the ids of the modules that had it.
std::set<std::string> name_shard(Graph& graph, const Shard& shard);

/// `plan` is `graph`'s, and is valid. The modules in `own_outputs` write under names that no other
/// shard has.
InputChoice choose_inputs(const Graph& graph, const Plan& plan, const RunOptions& options,
                          const std::set<std::string>& own_outputs);

}  // namespace framelane::run
