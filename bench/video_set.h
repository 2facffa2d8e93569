#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "process.h"
#include "timing.h"
#include "workloads.h"

namespace framelane::bench {

/// Videos that are one clip repeated to length, and runs of them into a sink that watches.
class VideoSet {
 public:
  struct Run {
    TimedRun timed;
    uint64_t frames_in_order = 0;
    std::vector<Frame> first_frames;  ///< Of the first stream.
    std::vector<Frame> last_frames;   ///< Of each stream.
    /// From the latest packet to a finished frame, when the reader is paced.
    std::vector<double> latencies;
  };

  /// The clip is --input, or `clip_name` in it, or a painted one. Each video has at least `frames`
  /// frames. `sink` is what the runs must end in, and `kept` the length of Run::first_frames.
  VideoSet(const Options& options, const std::string& clip_name, int streams, int frames, Pin sink,
           size_t kept = 0);

  const std::filesystem::path& folder() const { return scratch_.path(); }
  std::vector<std::filesystem::path> videos() const;
  /// Of all the videos together.
  uint64_t frames() const { return frames_; }
  /// The clip's last, in host memory.
  const Payload& last_picture() const { return last_picture_; }
  std::string title() const;

  /// Runs the videos through `modules`, in the one-line form.
  Run run(const std::string& modules, const RunOptions& options) const;
  /// Adds the time for a frame in each of the repeats to `row`, and returns the last.
  Run measure(Row& row, const std::string& modules, const Options& options) const;
  /// The first video alone.
  Run run_first(const std::string& modules, const RunOptions& options) const;
  /// The start of the first video, at its own pace.
  Run run_paced(const std::string& modules, RunOptions options) const;

 private:
  ScratchFolder scratch_;
  int streams_;
  Pin sink_;
  size_t kept_;
  uint64_t frames_ = 0;
  Payload last_picture_;
};

}  // namespace framelane::bench
