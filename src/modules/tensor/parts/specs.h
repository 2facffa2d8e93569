// Sizes, names and views of the tensors that a TensorSpec describes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/tensor.h"
#include "modules/tensor/kernel/tensor_view.h"

namespace framelane::tensor {

/// The most that one frame's tensors may take.
inline constexpr size_t kMostBytes = (size_t{1} << 31) - 1;

/// A shape as four axes. The channels of a Plain tensor are its last axis. Axes that a shape lacks
/// are 1, and those before the height, the batch too, make up the depth.
struct Extents {
  int depth = 1;
  int height = 1;
  int width = 1;
  int channels = 1;

  bool operator==(const Extents&) const = default;
};

/// Throws Error E500 if an axis is open, or the tensor is too large.
Extents extents_of(const TensorSpec& spec);
/// With a batch of 1, and no axis for a depth of 1. Plain counts as ChannelsLast.
std::vector<int64_t> shape_of(const Extents& extents, TensorLayout layout);

/// Padding included. Throws Error E500 as extents_of does, and for a tiling that cannot be.
size_t byte_size(const TensorSpec& spec);
/// Where the last of them ends.
size_t byte_size(std::span<const TensorSpec> specs);
/// Sets the offsets so that the tensors lie back to back, and returns their size. A dense tensor
/// starts at a multiple of its element's size, and every one at a multiple of `alignment`.
size_t pack(std::span<TensorSpec> specs, size_t alignment = 1);

/// Throws Error E500 for a scale or a zero point that cannot be.
kernel::Coding coding_of(const TensorSpec& spec);
/// `content` is the frame's, to which the spec's offset is added. Throws as byte_size does.
kernel::TensorView view_of(const TensorSpec& spec, uint8_t* content = nullptr);

inline bool is_integer(ElementType element) { return element <= ElementType::I64; }
/// `uint8`, `int8`, `int16`, `int32`, `int64`, `fp16`, `bf16`, `fp32` or `fp64`.
std::string_view element_name(ElementType element);
/// Those names in any letter case, NumPy's such as `float32`, and SiMa's such as `EVXX_BFLOAT16`.
std::optional<ElementType> parse_element(std::string_view name);
/// For messages: `int8 1x80x80x64`, and `in tiles` if it is.
std::string describe(const TensorSpec& spec);

}  // namespace framelane::tensor
