// Convolutions and matrix products, whose operands and results are FP16.
#include <algorithm>
#include <numeric>

#include "modules/tensor/cudnn/plan/builder.h"

namespace framelane::cudnn {
namespace {

/// The kernel is unrolled over a window.
constexpr int kMostDepthwiseTaps = 121;

/// Constant weights, with zeros after each row and after the last, up to multiples of eight.
class Weights {
 public:
  Weights(int64_t rows, int64_t columns)
      : shape_{round_up(rows, kLanes), round_up(columns, kLanes)} {
    if (onnx::element_count(shape_) > 1 << 28) throw Unsupported("a layer of over 2^28 weights");
    elements_.resize(shape_[0] * shape_[1]);
  }

  float& at(int64_t row, int64_t column) { return elements_[row * shape_[1] + column]; }
  View store(Builder& builder) const { return builder.store(elements_, shape_, false); }

 private:
  Shape shape_;
  std::vector<float> elements_;
};

View as_matrix(Builder& builder, const View& view, int axis) {
  return builder.program().pitch(view, axis) ? view : builder.copy(view, axis, false);
}

void emit(Builder& builder, const Node& node, Launch launch) {
  launch.output = builder.allocate(builder.shape(node.outputs[0]), launch.axis, false);
  builder.define(node, {launch.output});
  builder.emit(std::move(launch));
}

void emit_product(Builder& builder, const Node& node, const View& input, int axis,
                  const Weights& weights, std::vector<float> bias) {
  Launch launch{.kind = Kind::Product,
                .input = as_matrix(builder, input, axis),
                .weights = weights.store(builder),
                .axis = axis};
  if (!bias.empty()) launch.bias = builder.store(bias, {std::ssize(bias)}, false);
  emit(builder, node, launch);
}

/// A pass of its own, until it is fused.
void add_bias(Builder& builder, const Node& node, const std::vector<float>& bias) {
  if (bias.empty()) return;
  const View by_channel = builder.store(bias, {std::ssize(bias), 1, 1}, true);
  builder.map(node, builder.value(node.outputs[0]).view, {{.op = Op::Add, .operand = by_channel}});
}

void lower_depthwise(Builder& builder, const Node& node, Launch launch) {
  const std::vector<float> given = builder.constant(node, 1);
  const int64_t channels = launch.input.shape[1];
  const int64_t taps = launch.rows.taps.count * launch.columns.taps.count;
  if (taps > kMostDepthwiseTaps) refuse(node, "that is depthwise and larger than 11x11");
  Weights weights(taps, channels);
  for (int64_t i = 0; i < channels * taps; ++i) weights.at(i % taps, i / taps) = given.at(i);
  launch.head = Head::Depthwise;
  launch.weights = weights.store(builder);
  if (!builder.program().is_packed(launch.input, 1)) {
    launch.input = builder.copy(launch.input, 1, false);
  }
  emit(builder, node, launch);
}

/// A row for each filter, by tap and then channel. Groups become blocks on the diagonal.
Weights filters_of(const Builder& builder, const Node& node) {
  const std::vector<float> given = builder.constant(node, 1);
  const Shape& shape = builder.shape(node.inputs[1]);
  const int64_t groups = node.integer("group", 1);
  const int64_t channels = shape[1] * groups;
  const int64_t taps = shape[2] * shape[3];
  Weights weights(shape[0], taps * channels);
  auto next = given.begin();
  for (int64_t filter = 0; filter < shape[0]; ++filter) {
    const int64_t first = filter / (shape[0] / groups) * shape[1];
    for (int64_t channel = first; channel < first + shape[1]; ++channel) {
      for (int64_t tap = 0; tap < taps; ++tap)
        weights.at(filter, tap * channels + channel) = *next++;
    }
  }
  return weights;
}

/// Whether padding the end as much as the start, which is all that cuDNN does, gives `extent`.
bool is_symmetric(const Reach& reach, int64_t extent) {
  const int room = reach.extent + 2 * reach.pad - (reach.taps.count - 1) * reach.taps.dilation - 1;
  return room >= 0 && room / reach.taps.stride + 1 == extent;
}

bool is_pointwise(const Reach& reach, int64_t extent) {
  return reach.taps.count == 1 && reach.taps.stride == 1 && reach.extent == extent;
}

void lower_conv(Builder& builder, const Node& node) {
  Launch launch = window_launch(builder, node);
  const std::vector<float> bias = builder.constant_or(node, 2, {});
  const Shape& out = builder.shape(node.outputs[0]);
  const int64_t channels = launch.input.shape[1];
  const int64_t groups = node.integer("group", 1);
  const Shape filters{out[1], channels / std::max<int64_t>(groups, 1), launch.rows.taps.count,
                      launch.columns.taps.count};
  if (groups < 1 || channels % groups != 0 || out[1] % groups != 0 ||
      builder.shape(node.inputs.at(1)) != filters ||
      (!bias.empty() && std::ssize(bias) != out[1])) {
    refuse(node, "with weights that do not fit its input");
  }

  if (groups > 1 && groups == channels && groups == out[1]) {
    lower_depthwise(builder, node, launch);
    add_bias(builder, node, bias);
  } else if (is_pointwise(launch.rows, out[2]) && is_pointwise(launch.columns, out[3])) {
    emit_product(builder, node, launch.input, 1, filters_of(builder, node), bias);
  } else if (channels % kLanes == 0 && is_symmetric(launch.rows, out[2]) &&
             is_symmetric(launch.columns, out[3]) && out[2] * out[3] > 1) {
    launch.kind = Kind::Convolution;
    launch.weights = filters_of(builder, node).store(builder);
    if (builder.program().pitch(launch.input, 1) != channels) {
      launch.input = builder.copy(launch.input, 1, false);
    }
    emit(builder, node, launch);
    add_bias(builder, node, bias);
  } else {
    const int64_t depth = round_up(channels * filters[2] * filters[3], kLanes);
    launch.head = Head::Patches;
    launch.output = builder.allocate({out[0], depth, out[2], out[3]}, 1, false);
    builder.emit(launch);
    emit_product(builder, node, launch.output, 1, filters_of(builder, node), bias);
  }
}

/// Gemm, and MatMul by a constant matrix.
void lower_linear(Builder& builder, const Node& node) {
  const View& x = builder.input(node).view;
  const std::vector<float> given = builder.constant(node, 1);
  std::vector<float> bias = builder.constant_or(node, 2, {});
  const int64_t depth = x.shape.back();
  const int64_t columns = builder.shape(node.outputs[0]).back();
  if (node.integer("transA", 0) != 0) refuse(node, "with transA");
  if (!bias.empty() && (std::ssize(bias) != columns ||
                        (columns > 1 && builder.shape(node.inputs[2]).back() != columns))) {
    refuse(node, "with other than a bias for each column");
  }
  const bool is_transposed = node.integer("transB", 0) != 0;
  const float alpha = node.number("alpha", 1);
  Weights weights(columns, depth);
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t k = 0; k < depth; ++k) {
      weights.at(column, k) =
          alpha * given.at(is_transposed ? column * depth + k : k * columns + column);
    }
  }
  for (float& element : bias) element *= node.number("beta", 1);
  emit_product(builder, node, x, x.rank() - 1, weights, bias);
}

void lower_matmul(Builder& builder, const Node& node) {
  const size_t right_rank = builder.shape(node.inputs.at(1)).size();
  if (builder.shape(node.inputs[0]).size() < 2 || right_rank < 2) refuse(node, "on a vector");
  if (right_rank == 2 && builder.is_constant(node.inputs[1])) return lower_linear(builder, node);

  const Shape& out = builder.shape(node.outputs[0]);
  const int last = static_cast<int>(out.size()) - 1;
  const auto stacked = [&](size_t input) {
    const View& view = builder.input(node, input).view;
    Shape shape = out;
    std::copy(view.shape.end() - 2, view.shape.end(), shape.end() - 2);
    return view.broadcast(shape);
  };
  Shape order(out.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[last - 1], order[last]);
  emit(builder, node,
       {.kind = Kind::Product,
        .input = as_matrix(builder, stacked(0), last),
        .weights = as_matrix(builder, stacked(1).transposed(order), last),
        .axis = last,
        .matrices = onnx::element_count(Shape(out.begin(), out.end() - 2))});
}

}  // namespace

Lowerings product_lowerings() {
  return {{"Conv", lower_conv}, {"Gemm", lower_linear}, {"MatMul", lower_matmul}};
}

}  // namespace framelane::cudnn
