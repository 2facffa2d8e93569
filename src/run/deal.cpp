#include "run/deal.h"

#include <algorithm>
#include <queue>

namespace framelane::run {

std::vector<bool> deal(DisjointSets& inputs, std::span<const uint64_t> work, const Shard& shard) {
  std::vector<uint64_t> group_work(work.size());
  std::vector<size_t> groups;
  for (size_t position = 0; position < work.size(); ++position) {
    group_work[inputs.root(position)] += work[position];
    if (inputs.root(position) == position) groups.push_back(position);
  }
  std::ranges::stable_sort(groups, std::greater(), [&](size_t group) { return group_work[group]; });
  using Load = std::pair<uint64_t, size_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> shards;
  for (size_t index = 0; index < std::min<size_t>(shard.count, groups.size()); ++index) {
    shards.emplace(0, index);
  }
  std::vector<bool> is_own(work.size());
  for (const size_t group : groups) {
    const auto [load, index] = shards.top();
    shards.pop();
    shards.emplace(load + group_work[group], index);
    is_own[group] = index == shard.index;
  }
  return is_own;
}

}  // namespace framelane::run
