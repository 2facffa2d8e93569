#pragma once

#include <malloc.h>

#include <atomic>
#include <chrono>

namespace framelane {

/// Gives the system back what has been freed. glibc keeps a heap for each thread, so a large object
/// that is made anew on whichever worker is idle would else come to take its room in all of them.
inline void release_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

/// The same at most every few seconds, since memory that is needed again has to be faulted back in.
inline void release_freed_memory_now_and_then() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kPause{3};
  const Clock::time_point now = Clock::now();
  static std::atomic<Clock::time_point> due = now + kPause;
  Clock::time_point seen = due;
  if (now >= seen && due.compare_exchange_strong(seen, now + kPause)) {
    release_freed_memory();
  }
}

}  // namespace framelane
