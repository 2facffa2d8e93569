#pragma once

#include <chrono>
#include <memory>
#include <variant>

#include "modules/video/read/packet_cutter.h"
#include "modules/video/record/recording_file.h"

namespace framelane::video {

struct PlayerOptions {
  RecordingOptions file;
  TimeRange range;
  /// The first file to play. Unset, it is the one that has the near end of the range.
  std::optional<Recording> first;
  PictureBudget budget;
  bool lossless = false;  ///< Forwards only: widens the range to key frames.
  bool follows = false;   ///< Forwards only: waits at the end for more to be recorded.
};

/// One pass through a catalog's recordings, as runs of packets that each start at a key frame.
class Player {
 public:
  /// A run starts, so a decoder must be flushed. Its first picture is shown at about this time.
  struct Jump {
    int64_t time_ns = 0;
  };
  enum class Rest {
    Busy,     ///< Ask again, after seeing to commands and stops.
    Waiting,  ///< Ask again later: nothing more has been recorded.
    Ended,
  };
  using Item = std::variant<Packet, Jump, Rest>;

  virtual ~Player() = default;
  /// Throws Error if the tree cannot be listed.
  virtual Item next() = 0;
};

/// A decoder holds a run's pictures to reverse them, so a run shows no more than this many.
inline constexpr size_t kMostReversedPictures = 64;

/// `catalog` outlives these.
std::unique_ptr<Player> make_forward_player(Catalog& catalog, PlayerOptions options);
std::unique_ptr<Player> make_backward_player(const Catalog& catalog, PlayerOptions options);

}  // namespace framelane::video
