#pragma once

#include <mutex>

namespace framelane::cuda {

/// While one lives, no graph is captured, and work that has no graph yet is launched plainly. For
/// calls that wait for the whole device, which both fail and spoil a capture on any other thread.
/// Making one waits for the capture in progress. Any thread may end it.
class CapturePause {
 public:
  CapturePause();
  ~CapturePause();
  CapturePause(const CapturePause&) = delete;
  CapturePause& operator=(const CapturePause&) = delete;
};

/// To be held throughout a capture, so there is one at a time. Owns no lock during a pause.
std::unique_lock<std::mutex> lock_for_capture();

}  // namespace framelane::cuda
