// Whether an output that is there was made by this pipeline, from its input as that is now.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "framelane/graph.h"
#include "framelane/input_selection.h"

namespace framelane::run {

/// Of the modules, their properties as written, and the connections. The `path` of the modules in
/// `movable` is left out, so that a job's folders can be moved or named in another way.
std::string pipeline_digest(const Graph& graph, const std::set<std::string>& movable);

/// What the outputs of one input are made from.
struct Provenance {
  /// Of the pipeline, and of the name, size and time of each of the input's files.
  std::string stamp;
  int64_t modified_seconds = 0;  ///< Of the newest of those files.
};

Provenance provenance_of(const InputFile& input, const std::string& pipeline);

enum class Standing { Missing, Current, Incomplete, Outdated };

/// A file with no stamp, as a plain run writes, is current unless the input is newer.
Standing standing_of(const std::string& output, const Provenance& wanted);

}  // namespace framelane::run
