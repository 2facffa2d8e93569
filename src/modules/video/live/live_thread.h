#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "framelane/step.h"
#include "modules/video/live/live_buffer.h"

namespace framelane::video {

/// A step's thread that talks to the outside world, with the buffer between the two. A StepContext
/// is valid only during a call, so what the thread has to tell waits here for the next one.
class LiveThread {
 public:
  explicit LiveThread(const LiveLimits& limits) : buffer_(limits) {}
  ~LiveThread() { stop(); }
  LiveThread(const LiveThread&) = delete;
  LiveThread& operator=(const LiveThread&) = delete;

  LiveBuffer& buffer() { return buffer_; }

  // For the thread.

  bool stop_requested() const { return is_stopping_; }
  /// Returns false, at once, when the thread is to stop.
  bool sleep_for(LiveClock::duration duration);
  void report(Diagnostic diagnostic);
  void count(const std::string& name, uint64_t amount = 1);

  // For the step.

  /// The buffer is closed when `body` returns or throws.
  void start(std::function<void(LiveThread&)> body);
  bool has_started() const { return has_started_; }
  bool has_ended() const { return has_ended_; }
  /// Throws what ended the thread, if anything did, once.
  void rethrow_failure();
  /// Asks the thread to stop, and waits for it.
  void stop();
  /// Hands on reports and counts. Returns the number of frames that the buffer has newly dropped,
  /// which it counts as `dropped`.
  uint64_t publish(StepContext& context);

 private:
  LiveBuffer buffer_;
  std::mutex mutex_;
  std::condition_variable stop_signal_;
  Diagnostics reports_;
  std::map<std::string, uint64_t> counts_;
  std::exception_ptr failure_;
  bool has_started_ = false;
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace framelane::video
