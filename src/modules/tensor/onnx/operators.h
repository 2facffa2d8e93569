// What is known of ONNX's operators, for the passes over a model.
#pragma once

#include "modules/tensor/onnx/shapes.h"

namespace framelane::onnx {

/// Thrown when a result's shape depends on values that only a run gives.
struct UnknownUntilRun {};

/// Throws Error with `problem` unless `condition` holds.
void require(bool condition, const char* problem);

/// A node with what is known of its inputs. A missing input throws std::out_of_range.
struct Operation {
  const Node& node;
  const Shapes& shapes;

  const ValueInfo& input(size_t position) const { return shapes.at(node.inputs.at(position)); }
  const Shape& shape(size_t position) const { return input(position).shape; }
  /// Throws UnknownUntilRun if that input is not constant.
  const Constant& constant(size_t position) const;
  /// A list that older opsets give as an attribute, and newer ones as an input.
  Shape list(std::string_view attribute, size_t position) const;
  /// The attribute `axis`, of the first input.
  size_t axis(int64_t otherwise) const;
};

/// Whether `op` is one of the space-separated `names`.
bool is_among(std::string_view op, std::string_view names);
/// Whether each element of the result depends only on the same one of each broadcast input.
bool is_elementwise(std::string_view op);
bool is_reduction(std::string_view op);

/// The type and shape of each output. Throws UnknownUntilRun, also for an unknown operator.
std::vector<ValueInfo> describe_results(const Operation& operation);

/// Its part for convolutions, pooling and resizing.
Shape spatial_result_shape(const Operation& operation);

/// The value of a node's only result, whose type and shape are given, if it can be folded.
std::optional<Constant> fold(const Operation& operation, const ValueInfo& result);

}  // namespace framelane::onnx
