#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/disjoint_sets.h"
#include "framelane/shard.h"

namespace framelane::run {

/// For the root of each group of inputs, whether the group is `shard`'s, given each input's work.
/// The largest go first, each to the shard that has least.
std::vector<bool> deal(DisjointSets& inputs, std::span<const uint64_t> work, const Shard& shard);

}  // namespace framelane::run
