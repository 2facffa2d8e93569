#pragma once

// The cost model behind placement.

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/draft.h"

namespace framelane::planner {

/// Nodes that may run on either device and hand raw frames to each other, or share them. They are
/// placed together, and no island's place changes what another costs.
struct Island {
  std::vector<size_t> nodes;
  std::optional<uint64_t> frame_count;  ///< Unset for an endless or unknown number.
  int threads = 1;                      ///< As many as its frames can keep busy.
  /// Microseconds a frame with the island on each device, copies at its shores included.
  double cpu_time = 0;
  double cuda_time = 0;

  /// Where the fixed nodes next to it have or want their raw frames.
  bool borders_gpu = false;
  bool borders_host = false;
  bool borders_dmabuf = false;
  bool borders_pinned_host = false;  ///< On the host because the user said so.
};

/// `flexible` marks the nodes that are still to be placed; the others have their device.
std::vector<Island> find_islands(const Draft& draft, const std::vector<bool>& flexible,
                                 int threads);

}  // namespace framelane::planner
