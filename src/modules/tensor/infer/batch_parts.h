#pragma once

#include <bit>
#include <vector>

namespace framelane::infer {

/// Cuts batches into parts of few sizes, since an engine stalls for tens of milliseconds to prepare
/// each size. A batch in parts is a little slower, so a size that proves common is left whole.
class BatchParts {
 public:
  /// How often a size is cut before it counts as common.
  static constexpr int kCommon = 256;

  explicit BatchParts(int max_batch) : uses_(max_batch + 1) { uses_.back() = kCommon; }

  /// Sizes that add up to `count`, which is from 1 to the largest batch.
  std::vector<int> cut(int count) {
    if (uses_.at(count) == kCommon) return {count};
    uses_[count] += 1;
    std::vector<int> parts;
    for (auto left = static_cast<unsigned>(count); left > 0; left -= std::bit_floor(left)) {
      parts.push_back(static_cast<int>(std::bit_floor(left)));
    }
    return parts;
  }

 private:
  std::vector<int> uses_;  ///< By size, up to kCommon.
};

}  // namespace framelane::infer
