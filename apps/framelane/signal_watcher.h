#pragma once

#include <functional>
#include <mutex>
#include <thread>

namespace framelane::cli {

/// Answers the first SIGINT or SIGTERM by asking for a stop, and the second by ending the process
/// with 128 plus its number. Make it before any other thread: they inherit its blocking of both.
/// A process makes only one.
class SignalWatcher {
 public:
  SignalWatcher();
  ~SignalWatcher();
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;

  /// While it lives, the first signal calls `stop`: at once, if that signal has come already.
  class Subscription {
   public:
    Subscription(SignalWatcher& watcher, std::function<void()> stop) : watcher_(watcher) {
      watcher_.set_stop(std::move(stop));
    }
    ~Subscription() { watcher_.set_stop({}); }
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

   private:
    SignalWatcher& watcher_;
  };

 private:
  void watch();
  void set_stop(std::function<void()> stop);
  void request_stop();

  std::mutex mutex_;
  std::function<void()> stop_;
  bool stop_requested_ = false;
  std::thread thread_;
};

}  // namespace framelane::cli
