#pragma once

#include <string>
#include <vector>

#include "framelane/schema.h"
#include "timing.h"

namespace framelane::bench {

/// Sends payloads that are already in memory through a line of modules, in rotation. With several
/// streams in `facts`, each gets every payload, and they take turns.
struct Replay {
  std::vector<Payload> payloads;
  Facts facts;  ///< What the planner is told about them.
  Pin source;
  std::string operations;              ///< In the one-line form.
  Pin sink;                            ///< With no name, `operations` end in a sink of their own.
  std::vector<std::string> overrides;  ///< As for --set.
  std::vector<ModuleSchema> modules;   ///< Beside the installed ones.

  struct Run {
    TimedRun timed;
    int frames_in_order = 0;  ///< Of those that reached the sink.
    std::vector<Frame> last;  ///< Of each stream.
    /// With a sink of their own: the second at which each frame was let go of.
    std::vector<double> done_at;
  };

  /// As fast as the pipeline takes them.
  Run run(int count, const RunOptions& options) const;
  /// On one thread, which waits for the device to finish a frame of each stream before it sends the
  /// next ones. Nothing overlaps, and the waiting is CUDA's usual spin.
  Run run_in_step(int count, RunOptions options) const;
  /// The median seconds from source to finished result, with one frame in flight.
  double latency(int count, RunOptions options) const;
};

}  // namespace framelane::bench
