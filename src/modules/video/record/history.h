#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "framelane/frame.h"

namespace framelane::video {

/// A picture, packed or raw, or a packet of sound, with what a history needs to know of it.
struct TimedFrame {
  explicit TimedFrame(Frame whole);

  int64_t shown_ns() const { return frame->info.timestamp_ns; }
  int64_t end_ns() const { return shown_ns() + frame->info.duration_ns; }
  bool is_sound() const { return frame->info.is_side_track(); }
  size_t bytes() const { return packed_bytes(frame->payload.format) + kBookkeepingBytes; }

  static constexpr size_t kBookkeepingBytes = 512;

  Frame frame;
  /// No later picture is shown before this.
  int64_t decoded_ns;
  bool is_key = true;
};

struct HistoryLimits {
  int64_t length = 0;
  bool length_is_time = true;  ///< In nanoseconds, or else in pictures.
  size_t bytes = 0;
};

/// One stream's recent past: whole groups of pictures, each from a key frame on, and their sound.
class History {
 public:
  explicit History(HistoryLimits limits) : limits_(limits) {}

  /// Passes over pictures until there is a key frame. Starts anew at one that goes back in time.
  void add(const TimedFrame& frame);
  /// Drops the groups that the length does not need. Returns false if the byte limit cost more.
  bool trim();

  /// When the oldest picture is shown.
  std::optional<int64_t> start_ns() const;
  /// When the latest picture ends.
  int64_t end_ns() const { return end_ns_; }
  bool has_dropped_pictures() const { return has_dropped_; }
  /// The pictures from the last key frame that is shown by `time_ns`, or else from the first, with
  /// the sound between them.
  std::vector<TimedFrame> since(int64_t time_ns) const;

 private:
  using Group = std::vector<TimedFrame>;

  bool is_long_enough_without_oldest() const;
  void drop_oldest_group();
  void drop_oldest_sound();

  HistoryLimits limits_;
  std::deque<Group> groups_;
  std::deque<TimedFrame> sound_;
  int64_t pictures_ = 0;
  size_t bytes_ = 0;
  int64_t end_ns_ = INT64_MIN;
  bool has_dropped_ = false;
};

}  // namespace framelane::video
