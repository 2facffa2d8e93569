#pragma once

#include <optional>
#include <string_view>

#include "framelane/tensor.h"

namespace framelane::tensor {

/// A header must end within this many bytes.
inline constexpr size_t kLongestNpyHeader = size_t{64} << 10;

/// The array of a NumPy file that begins with `start`, with the offset of its data. Nothing if it
/// is no such file. Throws Error E505 for a header that is damaged, or an array of another kind
/// than little-endian numbers in C order.
std::optional<TensorSpec> parse_npy_header(std::string_view start);

}  // namespace framelane::tensor
