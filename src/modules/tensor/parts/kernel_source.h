#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace framelane::tensor {

/// For NVRTC: the text of kernel/tensor_view.h and what it includes, then of `headers` in order,
/// each without its `#include "..."` lines.
std::string source_with_tensor_view(std::initializer_list<std::string_view> headers);

}  // namespace framelane::tensor
