#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace framelane {

/// Sets of the numbers below a count. Each set is known by its lowest member, its root.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count = 0) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), size_t{0});
  }

  size_t root(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(size_t one, size_t other) {
    const size_t first = root(one);
    const size_t second = root(other);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace framelane
