#pragma once

#include <map>
#include <optional>

#include "modules/video/read/demuxer.h"
#include "modules/video/read/packet_cutter.h"

namespace framelane::video {

/// What to take of each file. Times count from its first picture.
struct ClipOptions {
  TimeRange range;
  bool lossless = false;
  int every = 1;
  int64_t rounds = 1;  ///< Zero is endless.
  PictureBudget budget;
};

/// One file, cut to a range and repeated with times that go on rising.
class Clip {
 public:
  /// Throws Error.
  Clip(DemuxerOptions file, ClipOptions options);

  /// Nothing at the end. Throws Error, after the packets that came before the trouble.
  std::optional<Packet> next();
  /// Goes on from `time_ns`, within the range. The caller sends the Flush. Throws Error.
  void seek(int64_t time_ns);
  ReplaySpan span() const { return {demuxer_.start_ns(), demuxer_.duration_ns()}; }

 private:
  void begin_run(std::optional<int64_t> from_ns);
  void feed_cutter();
  /// Returns whether there is another round.
  bool turn_round();
  /// Moves `packet` to this round's times. False for sound that the last round has covered.
  bool shift(Packet& packet);
  [[noreturn]] void throw_no_pictures() const;

  ClipOptions options_;
  Demuxer demuxer_;
  PacketCutter cutter_;
  bool is_feeding_ = true;
  bool was_sought_ = false;
  bool has_just_turned_ = false;
  std::exception_ptr failure_;
  int64_t round_ = 0;
  int64_t round_start_ns_ = 0;
  int64_t offset_ns_ = 0;
  std::map<const Track*, int64_t> sound_until_ns_;
};

}  // namespace framelane::video
