// Activations, arithmetic, quantisation and softmax.
#include <algorithm>

#include "modules/tensor/cudnn/plan/builder.h"

namespace framelane::cudnn {
namespace {

float scalar(const Builder& builder, const Node& node, size_t input, float otherwise) {
  const std::vector<float> elements = builder.constant_or(node, input, {otherwise});
  if (elements.size() != 1) refuse(node, "with a value for each channel");
  return elements[0];
}

void clip(Builder& builder, const Node& node, float low, float high) {
  const Value& x = builder.input(node);
  builder.map(node, x.view, {{Op::Clamp, low, high}},
              {clamp(x.range.low, low, high), clamp(x.range.high, low, high)});
}

void lower_clip(Builder& builder, const Node& node) {
  clip(builder, node, scalar(builder, node, 1, node.number("min", -kInfinity)),
       scalar(builder, node, 2, node.number("max", kInfinity)));
}

template <Op kOp>
void lower_unary(Builder& builder, const Node& node) {
  builder.map(node, builder.input(node).view, {{kOp, node.number("alpha", 0.01F)}});
}

void lower_sigmoid(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  const auto sigmoid = [](float value) { return apply(Op::Sigmoid, value, 0, 0, 0); };
  builder.map(node, x.view, {{Op::Sigmoid}}, {sigmoid(x.range.low), sigmoid(x.range.high)});
  Value result = builder.value(node.outputs[0]);
  result.sigmoid_of = x.view;
  builder.define(node, result);
}

void lower_hard_sigmoid(Builder& builder, const Node& node) {
  const Step line{Op::Affine, node.number("alpha", 0.2F), node.number("beta", 0.5F)};
  builder.map(node, builder.input(node).view, {line, {Op::Clamp, 0, 1}}, {0, 1});
}

template <Op kOp>
void lower_binary(Builder& builder, const Node& node) {
  if (node.attributes.contains("broadcast")) refuse(node, "of an opset before 7");
  builder.map(node, builder.input(node).view,
              {{.op = kOp, .operand = builder.input(node, 1).view}});
}

void lower_multiply(Builder& builder, const Node& node) {
  constexpr float kLeastSilu = -0.2785F;
  for (const size_t side : {0, 1}) {
    const Value& x = builder.input(node, side);
    if (builder.input(node, 1 - side).sigmoid_of != x.view) continue;
    const float most = apply(Op::Silu, std::max(x.range.high, 0.0F), 0, 0, 0);
    builder.map(node, x.view, {{Op::Silu}}, {kLeastSilu, most});
    return;
  }
  lower_binary<Op::Multiply>(builder, node);
}

void lower_power(Builder& builder, const Node& node) {
  if (scalar(builder, node, 1, 0) != 2) refuse(node, "with an exponent other than 2");
  const View& x = builder.input(node).view;
  builder.map(node, x, {{.op = Op::Multiply, .operand = x}});
}

void lower_batch_normalisation(Builder& builder, const Node& node) {
  const View& x = builder.input(node).view;
  std::vector<float> scale = builder.constant(node, 1);
  std::vector<float> shift = builder.constant(node, 2);
  const std::vector<float> mean = builder.constant(node, 3);
  const std::vector<float> variance = builder.constant(node, 4);
  if (node.integer("training_mode", 0) != 0) refuse(node, "in training");
  for (const size_t size : {scale.size(), shift.size(), mean.size(), variance.size()}) {
    if (x.rank() < 2 || size != size_t(x.shape[1])) refuse(node, "other than by channel");
  }
  for (size_t channel = 0; channel < scale.size(); ++channel) {
    scale[channel] /= std::sqrt(variance[channel] + node.number("epsilon", 1e-5F));
    shift[channel] -= mean[channel] * scale[channel];
  }
  Shape shape(x.rank() - 1, 1);
  shape[0] = x.shape[1];
  builder.map(node, x,
              {{.op = Op::Multiply, .operand = builder.store(scale, shape, true)},
               {.op = Op::Add, .operand = builder.store(shift, shape, true)}});
}

/// Defines the output as `convert(element, scale, zero point)` of a constant's elements.
template <class Convert>
void fold_quantisation(Builder& builder, const Node& node, Convert convert) {
  std::vector<float> elements = builder.constant(node, 0);
  const std::vector<float> scales = builder.constant(node, 1);
  const std::vector<float> zeros = builder.constant_or(node, 2, std::vector<float>(scales.size()));
  if (node.integer("block_size", 0) != 0 || scales.empty() || zeros.size() != scales.size()) {
    refuse(node, "in blocks");
  }
  size_t run = elements.size();
  if (scales.size() > 1) {
    const Shape& shape = builder.shape(node.inputs[0]);
    const int axis = axis_of(node, static_cast<int>(shape.size()), 1);
    run = onnx::element_count(Shape(shape.begin() + axis + 1, shape.end()));
  }
  for (size_t i = 0; i < elements.size(); ++i) {
    const size_t channel = i / run % scales.size();
    elements[i] = convert(elements[i], scales[channel], zeros[channel]);
  }
  builder.define_constant(node.outputs[0], std::move(elements));
}

Range integer_range(const Builder& builder, const Node& node) {
  switch (const onnx::DataType type = builder.network().shapes.at(node.outputs[0]).type) {
    case onnx::DataType::I8:
      return {-128, 127};
    case onnx::DataType::U8:
      return {0, 255};
    case onnx::DataType::I16:
      return {-32768, 32767};
    case onnx::DataType::U16:
      return {0, 65535};
    default:
      refuse(node, "to " + onnx::to_string(type));
  }
}

/// An activation is not rounded. It is still saturated, since quantisers leave ReLU and Clip to
/// that.
void lower_quantise(Builder& builder, const Node& node) {
  const Range integers = integer_range(builder, node);
  if (builder.is_constant(node.inputs.at(0))) {
    fold_quantisation(builder, node, [&](float value, float scale, float zero) {
      return clamp(std::nearbyint(value / scale) + zero, integers.low, integers.high);
    });
    return;
  }
  const float scale = scalar(builder, node, 1, 1);
  const float zero = scalar(builder, node, 2, 0);
  if (!(scale > 0)) refuse(node, "with a scale that is not positive");
  const float low = (integers.low - zero) * scale;
  const float high = (integers.high - zero) * scale;
  Value result = builder.input(node);
  if (result.range.low < low - scale || result.range.high > high + scale) {
    clip(builder, node, low, high);
    result = builder.value(node.outputs[0]);
  }
  result.quantised_by = {scale, zero};
  builder.define(node, result);
}

void lower_dequantise(Builder& builder, const Node& node) {
  if (builder.is_constant(node.inputs.at(0))) {
    fold_quantisation(builder, node,
                      [](float value, float scale, float zero) { return (value - zero) * scale; });
    return;
  }
  Value result = builder.input(node);
  if (result.quantised_by !=
      std::vector{scalar(builder, node, 1, 1), scalar(builder, node, 2, 0)}) {
    refuse(node, "without a matching QuantizeLinear");
  }
  result.quantised_by.clear();
  builder.define(node, result);
}

void lower_softmax(Builder& builder, const Node& node) {
  const View& x = builder.input(node).view;
  const bool takes_later_axes = builder.network().model->opset < 13;
  const int axis = axis_of(node, x.rank(), takes_later_axes ? 1 : -1);
  Shape sums = x.shape;
  std::fill(sums.begin() + axis, takes_later_axes ? sums.end() : sums.begin() + axis + 1, 1);
  Shape rows = sums;
  rows[axis] = onnx::element_count(x.shape) / onnx::element_count(sums);
  const View logarithms = builder.allocate(sums, Builder::kDense, true);
  builder.emit({.head = Head::LogSumExp,
                .input = builder.reshape(x, rows),
                .output = logarithms,
                .axis = axis});
  builder.map(node, x, {{.op = Op::Subtract, .operand = logarithms}, {Op::Exp}}, {0, 1});
}

}  // namespace

Lowerings elementwise_lowerings() {
  return {
      {"Add", lower_binary<Op::Add>},
      {"BatchNormalization", lower_batch_normalisation},
      {"Clip", lower_clip},
      {"DequantizeLinear", lower_dequantise},
      {"Div", lower_binary<Op::Divide>},
      {"Exp", lower_unary<Op::Exp>},
      {"HardSigmoid", lower_hard_sigmoid},
      {"HardSwish", lower_unary<Op::HardSwish>},
      {"LeakyRelu", lower_unary<Op::Leaky>},
      {"Mul", lower_multiply},
      {"Pow", lower_power},
      {"PRelu", lower_binary<Op::Prelu>},
      {"QuantizeLinear", lower_quantise},
      {"Relu", [](Builder& builder, const Node& node) { clip(builder, node, 0, kInfinity); }},
      {"Sigmoid", lower_sigmoid},
      {"Softmax", lower_softmax},
      {"Sub", lower_binary<Op::Subtract>},
      {"Tanh", lower_unary<Op::Tanh>},
  };
}

}  // namespace framelane::cudnn
