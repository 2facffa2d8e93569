#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <string_view>
#include <vector>

namespace framelane::io {

/// A set of byte strings that keeps only a 64-bit hash of each, and grows without reallocating.
/// Among a million members, the odds that any two match falsely are below 1 in 10^7.
class FingerprintSet {
 public:
  /// Returns whether `key` is new.
  bool insert(std::string_view key) {
    if (contains(key)) return false;
    const uint64_t print = fingerprint(key);
    recent_.insert(std::lower_bound(recent_.begin(), recent_.end(), print), print);
    if (recent_.size() >= 256 + settled_.size() / 128) settle();
    return true;
  }

  bool contains(std::string_view key) const {
    const uint64_t print = fingerprint(key);
    return std::binary_search(recent_.begin(), recent_.end(), print) ||
           std::binary_search(settled_.begin(), settled_.end(), print);
  }

  bool empty() const { return recent_.empty() && settled_.empty(); }

 private:
  static uint64_t fingerprint(std::string_view key) { return std::hash<std::string_view>{}(key); }

  void settle() {
    const auto added = settled_.insert(settled_.end(), recent_.begin(), recent_.end());
    std::inplace_merge(settled_.begin(), added, settled_.end());
    recent_.clear();
  }

  // Both are sorted. The small one spreads the cost of inserting into the large one.
  std::vector<uint64_t> recent_;
  std::deque<uint64_t> settled_;
};

}  // namespace framelane::io
