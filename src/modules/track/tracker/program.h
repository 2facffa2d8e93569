#pragma once

#include <string>

namespace framelane::track {

inline constexpr const char* kKernelName = "track";
inline constexpr int kThreads = 512;

/// For NVRTC. The kernel takes the address of a parameter block, as track_batch() does.
std::string program_source();

}  // namespace framelane::track
