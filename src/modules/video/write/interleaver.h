#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "modules/video/write/splicer.h"
#include "modules/video/write/time_mender.h"

namespace framelane::video {

/// Puts one stream's video and sound in the order of their times, which it mends. Sound comes
/// before the first key frame that is shown after it, so that is a place to cut.
class Interleaver {
 public:
  /// No more than this waits, whichever track stalls.
  static constexpr size_t kMostBytes = size_t{64} << 20;

  struct Entry {
    Packet packet;
    size_t lane = 0;  ///< Zero for the video, then one for each of its side tracks.
  };

  /// Without `sound`, the video waits for no side track.
  explicit Interleaver(bool sound = true) : sound_(sound) {}

  void push(const Packet& packet);
  /// Nothing while an earlier packet may still come, unless `at_end`.
  std::optional<Entry> pop(bool at_end = false);
  /// The next packet of `lane`, if one is waiting.
  const Packet* peek(size_t lane) const;
  /// Whether sound is being held, or was let go, because no video named its track.
  bool has_stray_sound() const { return lost_strays_ || !strays_.empty(); }

 private:
  struct Lane {
    std::shared_ptr<const Track> track;
    std::deque<Packet> packets;
    bool is_stalled = false;
  };

  void take_tracks(const std::shared_ptr<const Track>& video);
  void place(const Packet& packet);
  bool waits_for(Lane& empty_lane);

  const bool sound_;
  Splicer splicer_;
  TimeMender mender_;
  std::vector<Lane> lanes_{1};
  std::deque<Packet> strays_;  // Sound that has come ahead of the video that names its track.
  bool lost_strays_ = false;
  size_t bytes_ = 0;
};

}  // namespace framelane::video
