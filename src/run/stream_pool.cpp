#include "run/stream_pool.h"

#include <algorithm>
#include <optional>
#include <span>

namespace framelane::run {

StreamPool::StreamPool(Device& device, int limit) : device_(device), slots_(limit) {}

StreamPool::~StreamPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  for (Slot& slot : slots_) slot.wake_.notify_one();
}

void StreamPool::start() {
  for (Slot& slot : slots_) slot.watcher_ = std::jthread([this, &slot] { watch(slot); });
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
  for (Slot& slot : std::span(slots_).first(used_)) {
    if (after != nullptr && slot.latest_.get() == after) return slot;
    if (least_busy == nullptr || slot.leases_ < least_busy->leases_) least_busy = &slot;
  }
  if (least_busy != nullptr && (least_busy->leases_ == 0 || used_ == std::ssize(slots_))) {
    return *least_busy;
  }
  Slot& fresh = slots_[used_];
  fresh.stream_ = device_.create_stream();
  fresh.number_ = used_++;
  return fresh;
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
  return used_;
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
