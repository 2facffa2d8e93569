#include "framelane/frame_port.h"

#include "framelane/diagnostic.h"

namespace framelane {
namespace {

template <class Condition>
bool wait(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
          FramePort::Timeout timeout, Condition condition) {
  if (timeout) return changed.wait_for(lock, *timeout, condition);
  changed.wait(lock, condition);
  return true;
}

void wait_until_ready(const Payload& payload) {
  if (payload.buffer && payload.buffer->ready()) payload.buffer->ready()->wait();
}

}  // namespace

FramePort::FramePort(size_t capacity, Check check)
    : check_(std::move(check)), capacity_(capacity) {}

bool FramePort::push(const Frame& frame, Timeout timeout) {
  if (!frame) throw Error("E913", "a null frame was pushed", "End the input with close().");
  if (check_) check_(*frame);
  std::unique_lock lock(mutex_);
  const auto can_go_on = [this] { return closed_ || frames_.size() < capacity_; };
  if (!wait(changed_, lock, timeout, can_go_on) || closed_) return false;
  frames_.push_back(frame);
  changed_.notify_all();
  return true;
}

Frame FramePort::pop(Timeout timeout) {
  std::unique_lock lock(mutex_);
  wait(changed_, lock, timeout, [this] { return closed_ || !frames_.empty(); });
  if (frames_.empty()) return nullptr;
  Frame frame = std::move(frames_.front());
  frames_.pop_front();
  changed_.notify_all();
  lock.unlock();
  wait_until_ready(frame->payload);
  for (const Attachment& attachment : frame->attachments) wait_until_ready(attachment.payload);
  return frame;
}

void FramePort::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

bool FramePort::is_closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

bool FramePort::is_finished() const {
  const std::lock_guard lock(mutex_);
  return closed_ && frames_.empty();
}

void FramePort::lift_limit() {
  const std::lock_guard lock(mutex_);
  capacity_ = SIZE_MAX;
  changed_.notify_all();
}

}  // namespace framelane
