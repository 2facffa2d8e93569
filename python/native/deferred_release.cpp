#include "deferred_release.h"

#include <Python.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace framelane::python {
namespace {

struct Backlog {
  std::mutex mutex;
  std::vector<std::function<void()>> releases;
  bool is_scheduled = false;
  std::atomic<bool> is_ending = false;
};

/// Never destroyed, as the engine's threads may outlive the statics.
Backlog& backlog() {
  static Backlog& instance = *new Backlog;
  return instance;
}

int release_on_main_thread(void* /*argument*/) {
  {
    const std::lock_guard lock(backlog().mutex);
    backlog().is_scheduled = false;
  }
  release_now();
  return 0;
}

}  // namespace

void release_later(std::function<void()> release) {
  Backlog& waiting = backlog();
  const std::lock_guard lock(waiting.mutex);
  waiting.releases.push_back(std::move(release));
  if (waiting.is_scheduled || waiting.is_ending) return;
  waiting.is_scheduled = Py_AddPendingCall(release_on_main_thread, nullptr) == 0;
}

void release_now() {
  std::unique_lock lock(backlog().mutex);
  const auto releases = std::exchange(backlog().releases, {});
  lock.unlock();
  for (const auto& release : releases) release();
}

bool python_is_running() { return !backlog().is_ending; }

void note_python_ending() {
  const std::lock_guard lock(backlog().mutex);
  backlog().is_ending = true;
}

}  // namespace framelane::python
