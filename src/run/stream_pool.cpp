#include "run/stream_pool.h"

#include <algorithm>
#include <optional>

namespace framelane::run {

StreamPool::StreamPool(Device& device, int limit) : device_(device), limit_(limit) {}

StreamPool::~StreamPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  for (const auto& slot : slots_) {
    slot->wake_.notify_one();
    slot->watcher_.join();
  }
}

StreamPool::Lease StreamPool::acquire(const Fence* after) {
  const std::lock_guard lock(mutex_);
  Slot& slot = choose(after);
  slot.leases_ += 1;
  slot.latest_.reset();
  return {&slot, [this](Slot* leased) {
            const std::lock_guard release_lock(mutex_);
            leased->leases_ -= 1;
          }};
}

StreamPool::Slot& StreamPool::choose(const Fence* after) {
  Slot* least_busy = nullptr;
  for (const auto& slot : slots_) {
    if (after != nullptr && slot->latest_.get() == after) return *slot;
    if (least_busy == nullptr || slot->leases_ < least_busy->leases_) least_busy = slot.get();
  }
  if (least_busy != nullptr && (least_busy->leases_ == 0 || std::ssize(slots_) == limit_)) {
    return *least_busy;
  }
  auto slot = std::make_unique<Slot>();
  slot->stream_ = device_.create_stream();
  slot->number_ = static_cast<int>(slots_.size());
  slots_.reserve(slots_.size() + 1);  // Nothing may throw once the thread runs.
  slot->watcher_ = std::thread([this, watched = slot.get()] { watch(*watched); });
  return *slots_.emplace_back(std::move(slot));
}

std::shared_ptr<const Fence> StreamPool::record(Slot& slot) {
  auto fence = slot.stream().record();
  const std::lock_guard lock(mutex_);
  slot.latest_ = fence;
  return fence;
}

void StreamPool::when_done(Slot& slot, std::shared_ptr<const Fence> fence, Callback callback) {
  {
    const std::lock_guard lock(mutex_);
    slot.awaited_.emplace_back(std::move(fence), std::move(callback));
  }
  slot.wake_.notify_one();
}

int StreamPool::streams_used() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(slots_.size());
}

void StreamPool::watch(Slot& slot) {
  for (;;) {
    std::unique_lock lock(mutex_);
    slot.wake_.wait(lock, [&] { return closing_ || !slot.awaited_.empty(); });
    if (slot.awaited_.empty()) return;
    const auto [fence, callback] = std::move(slot.awaited_.front());
    slot.awaited_.pop_front();
    lock.unlock();

    std::optional<Diagnostic> failure;
    try {
      fence->wait();
    } catch (const Error& error) {
      failure = error.diagnostic();
    }
    callback(failure ? &*failure : nullptr);
  }
}

}  // namespace framelane::run
