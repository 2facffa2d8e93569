// The tensors of a buffer, as SimaBuffer's properties describe them.
#pragma once

#include <optional>
#include <vector>

#include "framelane/properties.h"
#include "framelane/tensor.h"

namespace framelane::sima {

inline constexpr int kTileAlignment = 16;

/// The length of the longest list.
size_t tensor_count(const Properties& values);

/// `values` with each list cut or filled to `count`. A short list is filled with its first value,
/// except that a list of several scales must be long enough: that throws Error E582.
Properties for_each_tensor(Properties values, size_t count);

/// As far as the values go, with -1 on the axes that they leave open. The offsets are not set.
std::vector<TensorSpec> described_tensors(const Properties& values);

/// Whether the values settle how many bytes each tensor takes.
bool settles_sizes(const Properties& values);

}  // namespace framelane::sima
