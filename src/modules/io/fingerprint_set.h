#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace framelane::io {

/// A set of byte strings that keeps only a 64-bit hash of each. It grows a small bucket at a time,
/// so its memory has no spikes. Among a million members, the odds of a false match are 1 in 10^7.
class FingerprintSet {
 public:
  /// Returns whether `key` is new.
  bool insert(std::string_view key) {
    const uint64_t print = std::hash<std::string_view>{}(key);
    std::vector<uint64_t>& bucket = buckets_[print % kBuckets];
    const auto place = std::ranges::lower_bound(bucket, print);
    if (place != bucket.end() && *place == print) return false;
    bucket.insert(place, print);
    empty_ = false;
    return true;
  }

  bool contains(std::string_view key) const {
    const uint64_t print = std::hash<std::string_view>{}(key);
    return std::ranges::binary_search(buckets_[print % kBuckets], print);
  }

  bool empty() const { return empty_; }

 private:
  static constexpr size_t kBuckets = 1024;

  std::array<std::vector<uint64_t>, kBuckets> buckets_;  // Each is sorted.
  bool empty_ = true;
};

}  // namespace framelane::io
