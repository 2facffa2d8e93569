// The type and shape of every value in a model, for given inputs.
#pragma once

#include "modules/tensor/onnx/model.h"

namespace framelane::onnx {

struct ValueInfo {
  DataType type = DataType::Undefined;
  Shape shape;  ///< No axis is open.
  /// Set for initialisers, and for what is folded: arithmetic on shapes and other small constants,
  /// and the reshaping of any constant or its Cast to F32 or an integer. A node whose outputs are
  /// all set need not run. A DequantizeLinear is never folded.
  std::optional<Constant> constant;
};

struct Shapes {
  std::map<std::string, ValueInfo> values;
  /// The first operator whose results could not be worked out. Empty when every value is known.
  std::string unknown_operator;

  const ValueInfo& at(const std::string& name) const { return values.at(name); }
};

/// `inputs` has a shape for each of the model's. Throws Error when they cannot suit its nodes.
Shapes infer_shapes(const Model& model, const std::vector<Shape>& inputs);

/// `axis` counted from the front. Throws Error if there is no such axis.
size_t axis_of(int64_t axis, size_t rank);
/// The axes that a Slice, Squeeze, Unsqueeze or reduction names, as given; empty if it names none.
Shape named_axes(const Node& node, const Shapes& shapes);
/// Of a Transpose.
Shape permutation_of(const Node& node, size_t rank);

/// The window of a Conv or a pooling node, with `auto_pad` and all defaults resolved. Each member
/// has one number for each spatial axis.
struct Window {
  Shape kernel;
  Shape strides;
  Shape dilations;
  Shape pads_before;
  Shape pads_after;
};

Window window_of(const Node& node, const Shapes& shapes);

/// What a Slice takes. Each member has one number for each axis of the input.
struct SliceRange {
  Shape starts;
  Shape steps;
  Shape counts;
};

SliceRange slice_of(const Node& node, const Shapes& shapes);

/// What a Pad adds before each axis of its input, then after each.
Shape pads_of(const Node& node, const Shapes& shapes);

}  // namespace framelane::onnx
