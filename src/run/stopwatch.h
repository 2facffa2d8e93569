// Follows frames through steps, for the latency in a run's statistics. A step sends new frames, so
// each is matched to the one that it came from: by its stream and time, or with no time its index.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "run/item.h"

namespace framelane::run {

struct Stage;

/// A stream, a time in milliseconds, and an index.
using FrameKey = std::tuple<uint32_t, int64_t, uint64_t>;

/// The latest few thousand frames that a stage took and did not send on at once. Thread-safe.
class HeldFrames {
 public:
  void add(const FrameKey& key, const Stamps& stamps);
  std::optional<Stamps> take(const FrameKey& key);
  Stamps newest();

 private:
  std::mutex mutex_;
  std::map<FrameKey, Stamps> recent_;
  std::map<FrameKey, Stamps> older_;
  Stamps newest_;
};

/// Times one task's frames, a stage at a time.
class Stopwatch {
 public:
  void begin_stage(const Stage& stage, const Items& input, Clock::time_point now);
  /// Stamps `output`, and adds the frames that leave a plan step here to its tally.
  void end_stage(Stage& stage, bool is_source, Items& output, Clock::time_point now);

 private:
  struct Arrival {
    FrameKey key;
    Stamps stamps;
    bool has_left = false;
  };

  Arrival* find_arrival(const FrameKey& key);
  Stamps stamps_for(Stage& stage, const FrameKey& key);
  void pass_stamps_on(Stage& stage, Items& output);

  Clock::time_point stage_start_;
  std::vector<Arrival> arrivals_;
  size_t next_arrival_ = 0;
};

}  // namespace framelane::run
