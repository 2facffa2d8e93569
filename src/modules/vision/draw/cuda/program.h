#pragma once

#include <string>

namespace framelane::draw {

inline constexpr const char* kListKernel = "draw_list";
inline constexpr const char* kPaintKernel = "draw_paint";

/// For NVRTC, with exact arithmetic.
std::string program_source();

}  // namespace framelane::draw
