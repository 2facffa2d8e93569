// A tensor as a strided part of a buffer.
#pragma once

#include <optional>

#include "modules/tensor/onnx/model.h"

namespace framelane::cudnn {

using onnx::Shape;

/// Axes are in ONNX's order whatever the layout, and distances are in elements.
struct View {
  int buffer = -1;
  int64_t offset = 0;
  Shape shape;
  Shape strides;

  int rank() const { return static_cast<int>(shape.size()); }
  bool operator==(const View&) const = default;

  View transposed(const Shape& order) const;
  View sliced(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  /// By NumPy's rules, which `to` must meet.
  View broadcast(const Shape& to) const;
  /// Unset if the elements would have to move.
  std::optional<View> reshaped(const Shape& to) const;
};

inline int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace framelane::cudnn
