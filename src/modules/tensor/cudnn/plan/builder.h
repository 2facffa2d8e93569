// What the lowering of each operator works with.
#pragma once

#include <set>
#include <span>

#include "modules/tensor/cudnn/plan/program.h"

namespace framelane::cudnn {

using onnx::Node;

/// Bounds on a value's elements. They show which of a quantised model's clamps do nothing.
struct Range {
  float low = -kInfinity;
  float high = kInfinity;
};

struct Value {
  View view;
  Range range;
  std::optional<View> sigmoid_of;
  std::vector<float> quantised_by;  ///< The scale and zero point, if `view` stands for integers.
};

/// Throws Unsupported for `the operator OP` and `detail`.
[[noreturn]] void refuse(const Node& node, std::string_view detail = {});

class Builder {
 public:
  /// For `inner_axis`: row-major, with no padding.
  static constexpr int kDense = -1;

  explicit Builder(const infer::Network& network);
  /// Adds the copies to the network's outputs.
  Program finish() &&;

  const infer::Network& network() const { return network_; }
  const Program& program() const { return program_; }
  const Shape& shape(const std::string& name) const { return network_.shapes.at(name).shape; }

  bool is_constant(const std::string& name) const;
  /// Throws Unsupported unless that input of the node is constant.
  std::vector<float> constant(const Node& node, size_t input) const;
  std::vector<float> constant_or(const Node& node, size_t input,
                                 std::vector<float> otherwise) const;
  void define_constant(const std::string& name, std::vector<float> elements);

  /// A constant is stored when it is first asked for.
  const Value& value(const std::string& name);
  const Value& input(const Node& node, size_t position = 0) {
    if (!node.has_input(position)) refuse(node, "with an input missing");
    return value(node.inputs[position]);
  }
  void define(const Node& node, Value value, size_t output = 0);

  /// `inner_axis` is stored innermost, and padded to a multiple of eight.
  View allocate(const Shape& shape, int inner_axis, bool is_float);
  /// For the node's first output. FP32 if no convolution or product follows, as in decoding.
  View allocate_result(const Node& node, int inner_axis);
  /// The channels if `view` is a picture that has them innermost or is an input; else kDense.
  int inner_axis_like(const View& view) const;
  View store(std::span<const float> elements, const Shape& shape, bool is_float);

  void emit(Launch launch) { program_.launches.push_back(std::move(launch)); }
  View copy(const View& view, int inner_axis, bool is_float);
  View reshape(const View& view, const Shape& shape);
  /// Defines the node's output as `steps` applied to `view`.
  void map(const Node& node, const View& view, std::vector<Step> steps, Range range = {});

 private:
  View add_buffer(Storage storage, const Shape& shape, int inner_axis);
  std::vector<float> elements_of(const std::string& name) const;

  const infer::Network& network_;
  Program program_;
  std::map<std::string, Value> values_;
  std::map<std::string, std::vector<float>> folded_;
  std::set<std::string> feeds_products_;
};

/// The attribute `axis`, counted from the front.
int axis_of(const Node& node, int rank, int64_t otherwise);

using Lowering = void (*)(Builder&, const Node&);
using Lowerings = std::map<std::string_view, Lowering>;

Lowerings elementwise_lowerings();
Lowerings movement_lowerings();
Lowerings product_lowerings();
Lowerings window_lowerings();

/// A launch with the input and the window of a Conv or a pooling node.
Launch window_launch(Builder& builder, const Node& node);

}  // namespace framelane::cudnn
