#pragma once

// Finding the copies that a pipeline could do without.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "plan/draft.h"

namespace framelane::planner {

/// Changes to the user's modules, by id, that leave each frame's content as it is.
struct Remedy {
  std::vector<std::string> moved_to_gpu;
  std::vector<std::string> removed_copies;
  std::string pinned_source;  ///< Gets `usePinnedMemory`.
  std::string summary;        ///< What it changes, in the past tense.

  bool operator==(const Remedy&) const = default;
};

struct Advice {
  Diagnostics issues;  ///< The finding, then any notes on it.
  std::optional<Remedy> remedy;
};

/// For a bridged draft with no errors.
std::vector<Advice> find_advice(const Draft& draft, Registry& registry);
/// How many nodes of a bridged draft move raw frames from one memory to another.
size_t count_transfers(const Draft& draft);

}  // namespace framelane::planner
