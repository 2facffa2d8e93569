#pragma once

#include <map>
#include <mutex>

#include "framelane/schema.h"
#include "modules/track/tracker/frame_clock.h"
#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {

/// A frame's job, and the memory that it needs until it has been done.
struct Prepared {
  Job job;
  std::shared_ptr<Buffer> state;
  std::shared_ptr<Buffer> output;  ///< The tracks, and then their trails.
  RecordsFormat tracks;

  /// The frame of tracks that follows from `input`, which is valid once the job has been done.
  Frame result(const FrameData& input) &&;
};

/// The host's part of tracking, on any device: each stream's memory, and its place in time.
/// Thread-safe, as long as each stream's calls come one at a time.
class Streams {
 public:
  /// `memory` is that of the frames and the state.
  Streams(const StepSetup& setup, MemoryType memory);

  const Settings& settings() const { return settings_; }

  /// Each job must then be done, in order. After an Error the stream is as it was.
  Prepared prepare(const Frame& frame, StepContext& context);
  /// Frees a stream's state at its end.
  void handle(const Event& event);

  /// Warns, once, if a job that is done had too little room.
  void report_overflow(StepContext& context);
  /// Whether a job was prepared, and no warning has been given.
  bool may_yet_overflow() const;

 private:
  struct Stream {
    std::shared_ptr<Buffer> state;  ///< Null until a frame has been prepared.
    std::shared_ptr<const RecordLayout> layout;
    int keypoint_count = 0;
    FrameClock clock;
  };

  Stream& stream_of(uint32_t id, StepContext& context);

  const Properties properties_;
  const Settings settings_;
  const MemoryType memory_;

  mutable std::mutex mutex_;
  std::map<uint32_t, Stream> streams_;
  std::shared_ptr<Buffer> overflowed_;  ///< An int that both the host and the device reach.
  bool has_warned_ = false;
};

}  // namespace framelane::track
