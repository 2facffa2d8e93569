#include "signal_watcher.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

#include "framelane/log.h"

namespace framelane::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// `timeout` and its like signal both the process and its group, which is one request.
constexpr auto kEchoPeriod = std::chrono::milliseconds(30);

std::atomic<bool> closing = false;
std::atomic<int> first_signal = 0;
std::atomic<Clock::time_point> first_signal_time;

sigset_t watched_signals() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  return set;
}

void on_later_signal(int number) {
  const bool is_echo =
      number == first_signal && Clock::now() - first_signal_time.load() < kEchoPeriod;
  if (!is_echo && !closing) _exit(128 + number);
}

/// A handler, since it must work even while this thread waits to write to a full standard error.
void quit_on_later_signals() {
  const sigset_t watched = watched_signals();
  struct sigaction action {};
  action.sa_handler = on_later_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  pthread_sigmask(SIG_UNBLOCK, &watched, nullptr);
}

}  // namespace

SignalWatcher::SignalWatcher() {
  const sigset_t watched = watched_signals();
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  thread_ = std::thread([this] { watch(); });
}

SignalWatcher::~SignalWatcher() {
  closing = true;
  closing.notify_all();
  pthread_kill(thread_.native_handle(), SIGINT);
  thread_.join();
}

void SignalWatcher::watch() {
  const sigset_t watched = watched_signals();
  int number = 0;
  sigwait(&watched, &number);
  if (closing) return;
  first_signal = number;
  first_signal_time = Clock::now();
  quit_on_later_signals();
  request_stop();
  log(Severity::Warning, "Stopping: finishing the frames already read. Ctrl-C again quits now.");
  closing.wait(false);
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
