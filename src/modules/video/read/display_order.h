#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

namespace framelane::video {

/// No codec lets more pictures come before one in decoding order and after it in display order.
inline constexpr size_t kDeepestReordering = 16;

/// A queue of packets in decoding order that looks ahead to tell each picture's place in display
/// order.
template <class Item>
class DisplayOrder {
 public:
  struct Entry {
    Item item;
    bool is_picture = false;
    std::optional<int64_t> rank;  ///< From 0. Only pictures get one.
  };

  explicit DisplayOrder(size_t depth = kDeepestReordering) : depth_(depth) {}

  /// Pictures are shown in the order of their `key`. Anything else has none.
  void push(Item item, std::optional<int64_t> key) {
    entries_.push_back({std::move(item), key.has_value(), std::nullopt});
    if (key) unranked_.emplace(*key, &entries_.back());
    if (unranked_.size() > depth_) rank_earliest();
    if (entries_.size() > kLongestQueue) settle();
  }

  /// Says that every later picture is shown after all of these.
  void settle() {
    while (!unranked_.empty()) rank_earliest();
  }

  /// The oldest entry, once its rank is known.
  std::optional<Entry> pop() {
    if (entries_.empty() || (entries_.front().is_picture && !entries_.front().rank)) return {};
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    return entry;
  }

 private:
  static constexpr size_t kLongestQueue = 4096;

  void rank_earliest() { unranked_.extract(unranked_.begin()).mapped()->rank = next_rank_++; }

  size_t depth_;
  std::deque<Entry> entries_;
  std::multimap<int64_t, Entry*> unranked_;
  int64_t next_rank_ = 0;
};

}  // namespace framelane::video
