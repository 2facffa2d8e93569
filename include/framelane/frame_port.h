#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "framelane/frame.h"

namespace framelane {

/// A bounded queue of frames between the host program and one module. The program pushes to an
/// ExternalSourceModule's port and pops from an ExternalSinkModule's; see Pipeline::port. Either
/// side may close it, and the end of the run does. Thread-safe.
class FramePort {
 public:
  /// How long a call may wait. Unset is as long as it takes.
  using Timeout = std::optional<std::chrono::milliseconds>;
  /// Throws Error for a frame that the reader of the port could not take.
  using Check = std::function<void(const FrameData&)>;

  explicit FramePort(size_t capacity, Check check = {});

  /// Waits for room. False if the frame was not taken, because the port is closed or the time ran
  /// out. Throws Error for a frame that is null, or not what the module was set up to give.
  bool push(const Frame& frame, Timeout timeout = {});
  /// Waits for a frame, and until a device has finished making it. Null if the time ran out, or
  /// the port is closed and empty.
  Frame pop(Timeout timeout = {});
  /// No more is pushed. What is in the port can still be popped.
  void close();

  bool is_closed() const;
  /// Whether it is closed and empty.
  bool is_finished() const;
  /// For a run that is stopping: from now on push() never waits, so no frame in flight is lost.
  void lift_limit();

 private:
  const Check check_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Frame> frames_;
  size_t capacity_;
  bool closed_ = false;
};

}  // namespace framelane
