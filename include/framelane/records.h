#pragma once

#include <span>

#include "framelane/frame.h"

namespace framelane {

/// The bytes of the records that a payload in host memory has: those that its header counts, if it
/// has one. Throws Error if it holds no records, or counts more than it has room for.
std::span<const uint8_t> record_bytes(const Payload& payload);

}  // namespace framelane
