#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "framelane/device.h"
#include "modules/scan/cuda/kernel/edge_scoring.h"
#include "modules/scan/cuda/kernel/measuring.h"
#include "modules/scan/cuda/kernel/noise_passes.h"
#include "modules/scan/cuda/kernel/painting.h"
#include "modules/scan/cuda/kernel/warping.h"

namespace framelane::scan::device {

/// A kernel with its arguments, whose addresses are on the device.
using Kernel =
    std::variant<Fill, Copy, Threshold, Reorient, WhitenCells, WhitenMarked, Resample, Tally,
                 MarkPixels, ScoreEdges, FindSuspects, SettleTiles, SettleRest, WhitenClaimed>;

/// Queues `blocks` blocks of kThreads threads. Thread-safe.
using Launcher = std::function<void(DeviceStream& stream, const Kernel& kernel, Size blocks)>;

/// For NVRTC, with exact arithmetic. Each kernel's one parameter is its struct.
std::string program_source();
/// The names of the program's kernels, in the order of Kernel::index().
std::vector<std::string> entry_names();

}  // namespace framelane::scan::device
