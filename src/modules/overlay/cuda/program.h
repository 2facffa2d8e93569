#pragma once

#include <string>

namespace framelane::overlay {

/// The kernels of kernel/blocks.h, for NVRTC with exact arithmetic.
std::string program_source();

}  // namespace framelane::overlay
