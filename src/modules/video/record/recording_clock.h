#pragma once

#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "modules/video/av/packet.h"
#include "modules/video/read/display_order.h"

namespace framelane::video {

struct RecordingClockOptions {
  /// When the first picture was taken. Unset, it is its own time if that is a date, and else now.
  std::optional<int64_t> start_ns;
  int fps = 30;  ///< For pictures that have no times of their own.
  /// Spaces all pictures by `fps`, and leaves the sound out. Such times drift from the true ones,
  /// so they are set anew, with a Break, at the first key frame after each `segment_ns`.
  bool is_even = false;
  int64_t segment_ns = 0;
};

/// Gives one stream's packets their times since 1970, and finds where its recording is interrupted.
class RecordingClock {
 public:
  /// What follows belongs in a new file.
  struct Break {};
  using Item = std::variant<Packet, Break>;

  explicit RecordingClock(const RecordingClockOptions& options) : options_(options) {}

  /// Video before the first key frame is passed over.
  std::vector<Item> stamp(Packet packet);
  /// For a Flush or the end: gives what was held back. The next key frame may be far away.
  std::vector<Item> interrupt();

 private:
  /// Sets the offset, and returns whether `key` starts a new file.
  bool meet_key(const Packet& key);
  void take_picture(Packet picture);
  void space_evenly();

  RecordingClockOptions options_;
  std::optional<int64_t> offset_ns_;
  bool keeps_own_times_ = false;
  bool is_interrupted_ = true;
  std::deque<Packet> early_sound_;  // Waits to see which file its pictures go to.
  int64_t latest_ns_ = INT64_MIN;
  int64_t end_ns_ = INT64_MIN;
  std::vector<Item> ready_;

  // For even times.
  int64_t file_start_ns_ = 0;
  DisplayOrder<Packet> order_;
  int64_t decoded_pictures_ = 0;
  std::shared_ptr<const Track> given_track_;
  std::shared_ptr<Track> even_track_;
};

}  // namespace framelane::video
