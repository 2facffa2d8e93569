// What libjpeg gives with none of Framelane's code in it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace framelane::testing {

/// At 1/`reduction` of the size; none if libjpeg fails.
std::vector<uint8_t> plain_jpeg_samples(std::span<const uint8_t> file, int reduction);

/// Whether a block has about twice the norm that 8-bit samples can give it, or more. Transforms
/// in 16 bits then overflow, each in its own way.
bool has_impossible_block(std::span<const uint8_t> file);

}  // namespace framelane::testing
