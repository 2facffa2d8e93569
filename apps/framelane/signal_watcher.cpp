#include "signal_watcher.h"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <initializer_list>

#include "framelane/log.h"

namespace framelane::cli {
namespace {

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

int wait_for_signal() {
  const sigset_t watched = set_of({SIGINT, SIGTERM});
  int number = 0;
  sigwait(&watched, &number);
  return number;
}

/// `timeout` and its like signal both the process and its group, which is one request.
void drop_echo(int number) {
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  const sigset_t same = set_of({number});
  const timespec now{};
  sigtimedwait(&same, nullptr, &now);
}

}  // namespace

SignalWatcher::SignalWatcher() {
  const sigset_t watched = set_of({SIGINT, SIGTERM});
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  thread_ = std::thread([this] { watch(); });
}

SignalWatcher::~SignalWatcher() {
  closing_ = true;
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

void SignalWatcher::watch() {
  const int first = wait_for_signal();
  if (closing_) return;
  request_stop();
  drop_echo(first);
  log(Severity::Warning, "Stopping: finishing the frames already read. Ctrl-C again quits now.");
  if (closing_) return;
  const int second = wait_for_signal();
  if (!closing_) _exit(128 + second);
}

void SignalWatcher::set_stop(std::function<void()> stop) {
  const std::lock_guard lock(mutex_);
  stop_ = std::move(stop);
  if (stop_requested_ && stop_) stop_();
}

void SignalWatcher::request_stop() {
  const std::lock_guard lock(mutex_);
  stop_requested_ = true;
  if (stop_) stop_();
}

}  // namespace framelane::cli
