// Inputs that must stay together, and how they are dealt out to shards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "framelane/shard.h"

namespace framelane::run {

/// Disjoint sets of positions, each known by its lowest.
class InputGroups {
 public:
  explicit InputGroups(size_t count = 0);

  size_t of(size_t position);
  void join(size_t one, size_t other);
  /// Whether each group is `shard`'s, given each position's work. The largest go first, each to the
  /// shard that has least.
  std::vector<bool> deal(std::span<const uint64_t> work, const Shard& shard);

 private:
  std::vector<size_t> parents_;
};

}  // namespace framelane::run
