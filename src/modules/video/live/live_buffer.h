#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "framelane/properties.h"
#include "modules/video/live/key_frame_gate.h"

namespace framelane::video {

using LiveClock = std::chrono::steady_clock;

/// How often a wait looks whether the run is being stopped.
inline constexpr std::chrono::milliseconds kStopCheckInterval{50};

LiveClock::duration from_seconds(double seconds);

struct LiveLimits {
  size_t frames = 1000;  ///< Side tracks count only towards the other two.
  size_t bytes = size_t{64} << 20;
  LiveClock::duration age = std::chrono::seconds(2);
};

/// `buffer_frames`, `buffer_mib` and `buffer_seconds`, which live_limits() reads.
std::vector<PropertySpec> live_buffer_properties(const LiveLimits& defaults = {});
LiveLimits live_limits(const Properties& properties);

/// One stream's frames, on their way from a thread that must not wait to one that may be slow.
/// Beyond a limit the oldest are dropped, and with them the packets that depend on them.
/// Thread-safe.
class LiveBuffer {
 public:
  struct Item {
    Frame frame;
    bool follows_jump = false;  ///< It is a key frame that does not continue the packets before.
  };

  explicit LiveBuffer(const LiveLimits& limits) : limits_(limits) {}

  /// The newest frame is kept whatever its size.
  void push(Item item, LiveClock::time_point now = LiveClock::now());
  /// Says that nothing more will be pushed.
  void close();

  /// Nothing if the buffer stays empty for `patience`, or is exhausted.
  std::optional<Item> pop(LiveClock::duration patience);
  bool is_exhausted() const;
  /// The frames dropped since the last call, without side tracks.
  uint64_t take_dropped();

 private:
  struct Entry {
    Item item;
    LiveClock::time_point arrival;
  };

  bool is_over_limit(LiveClock::time_point now) const;
  Item remove_oldest();
  bool admit(Item& item);

  const LiveLimits limits_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> entries_;
  size_t frames_ = 0;
  size_t bytes_ = 0;
  uint64_t dropped_ = 0;
  bool is_closed_ = false;
  KeyFrameGate gate_;
};

}  // namespace framelane::video
