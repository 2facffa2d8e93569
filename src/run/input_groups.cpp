#include "run/input_groups.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace framelane::run {

InputGroups::InputGroups(size_t count) : parents_(count) {
  std::iota(parents_.begin(), parents_.end(), size_t{0});
}

size_t InputGroups::of(size_t position) {
  while (parents_[position] != position) {
    position = parents_[position] = parents_[parents_[position]];
  }
  return position;
}

void InputGroups::join(size_t one, size_t other) {
  const size_t first = of(one);
  const size_t second = of(other);
  parents_[std::max(first, second)] = std::min(first, second);
}

std::vector<bool> InputGroups::deal(std::span<const uint64_t> work, const Shard& shard) {
  std::vector<uint64_t> group_work(work.size());
  std::vector<size_t> groups;
  for (size_t position = 0; position < work.size(); ++position) {
    group_work[of(position)] += work[position];
    if (of(position) == position) groups.push_back(position);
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
