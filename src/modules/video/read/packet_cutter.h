#pragma once

#include <deque>

#include "modules/video/read/picture_selector.h"

namespace framelane::video {

/// The pictures that are shown from `from_ns` and before `to_ns`, in the packets' own times.
struct TimeRange {
  std::optional<int64_t> from_ns;
  std::optional<int64_t> to_ns;
};

struct CutterOptions {
  int every = 1;  ///< A kept picture lasts this many times as long.
  PictureBudget budget;
  /// Widens a range to the key frames around it, so that a copy of the packets is whole.
  bool at_keys = false;
  /// Drops the sound that outlasts the pictures of the source.
  bool trims_sound = false;
};

/// Picks the wanted pictures of one stream, and the sound that goes with them. Other pictures are
/// hidden if the wanted ones may need them, and else dropped. Packets have all their times.
///
/// Packets come in runs, each from a key frame: begin(), push() while wants_more(), and end(), with
/// pop() at any point. The count for `every` goes on from one whole run to the next.
class PacketCutter {
 public:
  explicit PacketCutter(const CutterOptions& options);

  /// Drops what is left of a run that was not ended and popped.
  void begin(const TimeRange& range);
  void push(Packet packet);
  /// Stays true a little past the last picture, for sound that lags.
  bool wants_more() const { return run_.wants_more && !selector_.is_spent(); }
  void end();
  std::optional<Packet> pop();

  /// Whether the range or the budget is at its end, so that no further picture was wanted.
  bool has_all_pictures() const { return run_.is_past_range || selector_.is_spent(); }
  /// What this run's pictures within the range cover; unset while there are none.
  const TimeRange& covered() const { return run_.covered; }

 private:
  struct Run {
    TimeRange range;
    TimeRange covered;
    std::optional<int64_t> sent_until_ns;
    bool has_met_key = false;
    bool is_past_range = false;
    bool wants_more = true;
    bool has_ended = false;
    std::deque<Packet> hidden;  ///< Wait to see whether a shown picture follows.
    size_t hidden_bytes = 0;
    bool hidden_have_parameters = false;
    std::deque<Packet> sound;  ///< Waits for the pictures that it goes with.
    std::deque<Packet> ready;
  };

  /// False if the packet is past the range.
  bool apply_range(Packet& picture);
  void take_selected();
  void take_picture(Packet picture);
  void release_hidden();
  int64_t end_of_sent_pictures() const;
  void release_sound(int64_t until_ns);

  bool at_keys_;
  bool trims_sound_;
  PictureSelector selector_;
  Run run_;
};

}  // namespace framelane::video
