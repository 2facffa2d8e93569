#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace framelane::video {

/// What a PerStream step keeps for each stream. Calls for different streams may overlap.
template <class State>
class PerStream {
 public:
  /// Value-initialised at the first call.
  State& operator[](uint32_t stream) {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<State>& state = states_[stream];
    if (!state) state = std::make_unique<State>();
    return *state;
  }

  /// Null for a stream that has none.
  std::unique_ptr<State> take(uint32_t stream) {
    const std::lock_guard lock(mutex_);
    auto entry = states_.extract(stream);
    return entry ? std::move(entry.mapped()) : nullptr;
  }

  std::map<uint32_t, std::unique_ptr<State>> take_all() {
    const std::lock_guard lock(mutex_);
    return std::exchange(states_, {});
  }

 private:
  std::mutex mutex_;
  std::map<uint32_t, std::unique_ptr<State>> states_;
};

}  // namespace framelane::video
