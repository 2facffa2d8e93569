#pragma once

#include <optional>

#include "framelane/step.h"
#include "modules/video/record/history.h"
#include "modules/video/record/moment.h"

namespace framelane::video {

/// Keeps one stream's history, and sends ranges of it. Each goes between a BeginStream and an
/// EndStream of its own, from a key frame on, and has no picture missing up to its last.
class RangeExporter {
 public:
  explicit RangeExporter(HistoryLimits limits) : history_(limits) {}

  void add(const Frame& frame, StepContext& context);
  /// Open ends stand for the oldest picture and for no end. A range that starts within the one
  /// being sent prolongs that, and any other takes its place. Before the first picture it waits for
  /// that.
  void request(const MomentRange& range, StepContext& context);
  /// Ends the range that is being sent, or waited for.
  void stop(StepContext& context);
  /// As stop(), for the end of the input.
  void finish(StepContext& context);

 private:
  struct Export {
    int64_t from_ns = 0;
    int64_t to_ns = 0;
    /// The rest is set by the first picture.
    std::optional<FrameInfo> stream;
    int64_t first_ns = 0;
    int64_t latest_ns = INT64_MIN;
    int64_t end_ns = INT64_MIN;
    bool has_all_pictures = false;
    bool has_all_sound = false;
  };

  void start_if_reached(StepContext& context);
  void begin_stream(const TimedFrame& first, StepContext& context);
  void offer(const TimedFrame& frame, StepContext& context);
  void send(const TimedFrame& frame, StepContext& context);
  void warn(const char* code, std::string message, std::string fix, StepContext& context) const;

  History history_;
  FrameInfo input_;
  std::optional<int64_t> start_ns_;  // Of the stream's first picture.
  std::optional<MomentRange> early_request_;
  std::optional<Export> export_;
  uint64_t exports_ = 0;
  uint64_t next_index_ = 0;
  bool has_sound_ = false;
  bool has_warned_of_size_ = false;
};

}  // namespace framelane::video
