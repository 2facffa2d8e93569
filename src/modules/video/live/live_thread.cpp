#include "modules/video/live/live_thread.h"

#include <utility>

namespace framelane::video {
namespace {

/// While the pipeline stands still, nobody collects them.
constexpr size_t kMostWaitingReports = 100;

}  // namespace

bool LiveThread::sleep_for(LiveClock::duration duration) {
  std::unique_lock lock(mutex_);
  return !stop_signal_.wait_for(lock, duration, [this] { return stop_requested(); });
}

void LiveThread::report(Diagnostic diagnostic) {
  const std::lock_guard lock(mutex_);
  if (reports_.size() < kMostWaitingReports) reports_.push_back(std::move(diagnostic));
}

void LiveThread::count(const std::string& name, uint64_t amount) {
  const std::lock_guard lock(mutex_);
  counts_[name] += amount;
}

void LiveThread::start(std::function<void(LiveThread&)> body) {
  has_started_ = true;
  count("dropped", 0);
  thread_ = std::thread([this, body = std::move(body)] {
    try {
      body(*this);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
    has_ended_ = true;
    buffer_.close();
  });
}

void LiveThread::rethrow_failure() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void LiveThread::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stop_signal_.notify_all();
  if (thread_.joinable()) thread_.join();
}

uint64_t LiveThread::publish(StepContext& context) {
  const uint64_t dropped = buffer_.take_dropped();
  if (dropped > 0) count("dropped", dropped);
  std::unique_lock lock(mutex_);
  Diagnostics reports = std::exchange(reports_, {});
  const auto counts = std::exchange(counts_, {});
  lock.unlock();
  for (Diagnostic& report : reports) context.report(std::move(report));
  for (const auto& [name, amount] : counts) context.count_named(name, amount);
  return dropped;
}

}  // namespace framelane::video
