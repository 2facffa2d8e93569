#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "framelane/diagnostic.h"

namespace framelane::track_files {

inline constexpr double kLeastFps = 0.001;
inline constexpr double kMostFps = 1e6;

/// What MOTChallenge's seqinfo.ini says.
struct SequenceInfo {
  std::optional<double> fps;
  std::optional<uint64_t> length;
  Diagnostics warnings;  ///< Of the values that were left out.
};

/// From the seqinfo.ini beside the file at `path`, or else one folder up. Empty if there is none.
SequenceInfo find_sequence_info(const std::string& path, uint64_t max_frames);

}  // namespace framelane::track_files
