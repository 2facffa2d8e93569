#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <utility>

namespace framelane::tensor {

/// What was worked out for the last few kinds of frame. Thread-safe.
template <class Key, class Result>
class Recent {
 public:
  /// The result for `key`, from `make()` unless it is known.
  template <class Make>
  std::shared_ptr<const Result> get(const Key& key, const Make& make) {
    {
      const std::lock_guard lock(mutex_);
      for (const auto& [known, result] : entries_) {
        if (known == key) return result;
      }
    }
    auto result = std::make_shared<const Result>(make());
    const std::lock_guard lock(mutex_);
    if (entries_.size() == kMostEntries) entries_.pop_back();
    return entries_.emplace_front(key, std::move(result)).second;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_.clear();
  }

 private:
  static constexpr size_t kMostEntries = 64;

  std::mutex mutex_;
  std::deque<std::pair<Key, std::shared_ptr<const Result>>> entries_;
};

}  // namespace framelane::tensor
