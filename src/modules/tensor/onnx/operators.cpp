#include "modules/tensor/onnx/operators.h"

#include <algorithm>
#include <cmath>

namespace framelane::onnx {
namespace {

constexpr std::string_view kUnary =
    "Abs Cast Ceil Celu Clip Cos Dropout Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity "
    "LeakyRelu Log Mish Neg Not Reciprocal Relu Round Selu Sigmoid Sign Sin Softplus Softsign Sqrt "
    "Tanh QuantizeLinear DequantizeLinear";
constexpr std::string_view kArithmetic = "Add Div Max Mean Min Mod Mul Pow PRelu Sub Sum Where";
constexpr std::string_view kComparisons =
    "And Equal Greater GreaterOrEqual Less LessOrEqual Or Xor";
constexpr std::string_view kNormalisations =
    "BatchNormalization InstanceNormalization LayerNormalization LogSoftmax LpNormalization LRN "
    "Softmax";

int64_t product(Shape::const_iterator first, Shape::const_iterator last) {
  return element_count({first, last});
}

Shape broadcast(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    require(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "their shapes do not match");
    if (a[axis] == 1) a[axis] = b[axis];
  }
  return a;
}

Shape broadcast_inputs(const Operation& op) {
  Shape shape = op.shape(0);
  for (size_t input = 1; input < op.node.inputs.size(); ++input) {
    shape = broadcast(shape, op.shape(input));
  }
  return shape;
}

Shape reshaped(const Operation& op) {
  Shape shape = op.constant(1).integers();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && op.node.integer("allowzero", 0) == 0)
      shape[axis] = op.shape(0).at(axis);
  }
  const int64_t count = element_count(op.shape(0));
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = count / std::max<int64_t>(element_count(shape), 1);
  }
  require(element_count(shape) == count, "the new shape has another number of elements");
  return shape;
}

Shape flattened(const Operation& op) {
  const Shape& input = op.shape(0);
  const bool at_end = op.node.integer("axis", 1) == std::ssize(input);
  const auto cut = at_end ? input.end() : input.begin() + op.axis(1);
  return {product(input.begin(), cut), product(cut, input.end())};
}

std::vector<bool> mask_of(const Shape& axes, size_t rank) {
  std::vector<bool> mask(rank);
  for (const int64_t axis : axes) mask[axis_of(axis, rank)] = true;
  return mask;
}

Shape squeezed(const Operation& op) {
  const Shape& input = op.shape(0);
  const Shape axes = named_axes(op.node, op.shapes);
  const std::vector<bool> named = mask_of(axes, input.size());
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (input[axis] != 1 || !(axes.empty() || named[axis])) shape.push_back(input[axis]);
    require(input[axis] == 1 || !named[axis], "an axis to remove is longer than 1");
  }
  return shape;
}

Shape unsqueezed(const Operation& op) {
  const Shape axes = named_axes(op.node, op.shapes);
  Shape shape;
  size_t next = 0;
  for (const bool is_new : mask_of(axes, op.shape(0).size() + axes.size())) {
    shape.push_back(is_new ? 1 : op.shape(0).at(next++));
  }
  return shape;
}

Shape reduced(const Operation& op) {
  const Shape& input = op.shape(0);
  const Shape axes = op.node.op.starts_with("Arg") ? Shape{op.node.integer("axis", 0)}
                                                   : named_axes(op.node, op.shapes);
  if (axes.empty() && op.node.integer("noop_with_empty_axes", 0) != 0) return input;
  const std::vector<bool> named = mask_of(axes, input.size());
  Shape shape;
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (!axes.empty() && !named[axis]) {
      shape.push_back(input[axis]);
    } else if (op.node.integer("keepdims", 1) != 0) {
      shape.push_back(1);
    }
  }
  return shape;
}

Shape transposed(const Operation& op) {
  Shape shape = permutation_of(op.node, op.shape(0).size());
  for (int64_t& extent : shape) extent = op.shape(0)[extent];
  return shape;
}

Shape concatenated(const Operation& op) {
  require(op.node.attributes.contains("axis"), "it has no axis");
  const size_t axis = op.axis(0);
  Shape shape = op.shape(0);
  for (size_t input = 1; input < op.node.inputs.size(); ++input) {
    Shape other = op.shape(input);
    other.at(axis) = shape[axis] += other.at(axis);
    require(other == shape, "their shapes do not match");
  }
  return shape;
}

Shape gathered(const Operation& op) {
  Shape shape = op.shape(0);
  shape.insert(shape.erase(shape.begin() + op.axis(0)), op.shape(1).begin(), op.shape(1).end());
  return shape;
}

Shape padded(const Operation& op) {
  const Shape pads = pads_of(op.node, op.shapes);
  Shape shape = op.shape(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] += pads[axis] + pads[shape.size() + axis];
  }
  return shape;
}

Shape multiplied(const Operation& op) {
  Shape a = op.shape(0);
  Shape b = op.shape(1);
  require(!a.empty() && !b.empty(), "a scalar is no matrix");
  if (op.node.op == "Gemm" && (a.size() != 2 || b.size() != 2)) throw UnknownUntilRun();
  if (op.node.integer("transA", 0) != 0) std::swap(a.at(0), a.at(1));
  if (op.node.integer("transB", 0) != 0) std::swap(b.at(0), b.at(1));
  if (a.size() == 1) a.insert(a.begin(), 1);
  if (b.size() == 1) b.push_back(1);
  require(a.back() == b.end()[-2], "their inner sizes differ");
  Shape shape = broadcast({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (op.shape(0).size() > 1) shape.push_back(a.end()[-2]);
  if (op.shape(1).size() > 1) shape.push_back(b.back());
  return shape;
}

Shape counted(const Operation& op) {
  const auto number = [&](size_t input) -> double { return op.constant(input).floats().at(0); };
  const double count = std::ceil((number(1) - number(0)) / number(2));
  // Beyond this, floats would miscount.
  if (!(std::abs(number(0)) + std::abs(number(1)) < 0x1p24 && count < 0x1p24)) {
    throw UnknownUntilRun();
  }
  return {static_cast<int64_t>(std::max(count, 0.0))};
}

Shape measured(const Operation& op) {
  const int64_t rank = std::ssize(op.shape(0));
  const auto bounded = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bounded(op.node.integer("start", 0));
  return {std::max<int64_t>(bounded(op.node.integer("end", rank)) - start, 0)};
}

std::vector<ValueInfo> split(const Operation& op) {
  const size_t axis = op.axis(0);
  const int64_t parts = std::ssize(op.node.outputs);
  int64_t left = op.shape(0)[axis];
  const Shape sizes = op.list("split", 1);
  std::vector<ValueInfo> results(parts, {op.input(0).type, op.shape(0)});
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t even = std::min(left, (op.shape(0)[axis] + parts - 1) / parts);
    left -= results[part].shape[axis] = element_count({sizes.empty() ? even : sizes.at(part)});
  }
  require(left == 0, "its parts do not add up to its input");
  return results;
}

Shape result_shape(const Operation& op) {
  const std::string& name = op.node.op;
  if (is_among(name, kUnary) || is_among(name, kNormalisations)) return op.shape(0);
  if (is_elementwise(name)) return broadcast_inputs(op);
  if (is_reduction(name) || is_among(name, "ArgMax ArgMin")) return reduced(op);
  if (is_among(name, "MatMul Gemm")) return multiplied(op);
  if (name == "Reshape") return reshaped(op);
  if (name == "Flatten") return flattened(op);
  if (name == "Squeeze") return squeezed(op);
  if (name == "Unsqueeze") return unsqueezed(op);
  if (name == "Transpose") return transposed(op);
  if (name == "Concat") return concatenated(op);
  if (name == "Gather") return gathered(op);
  if (name == "Pad") return padded(op);
  if (name == "Slice") return slice_of(op.node, op.shapes).counts;
  if (name == "Expand") return broadcast(op.shape(0), op.constant(1).integers());
  if (name == "ConstantOfShape") return op.constant(0).integers();
  if (name == "Range") return counted(op);
  if (name == "Shape") return measured(op);
  return spatial_result_shape(op);
}

DataType result_type(const Operation& op) {
  const Node& node = op.node;
  const auto attribute = [&](const char* name) { return DataType(node.integer(name, 0)); };
  if (is_among(node.op, kComparisons)) return DataType::Bool;
  if (is_among(node.op, "ArgMax ArgMin Shape")) return DataType::I64;
  if (node.op == "Cast") return attribute("to");
  if (node.op.ends_with("Linear") && node.integer("output_dtype", 0) != 0) {
    return attribute("output_dtype");
  }
  if (node.op == "QuantizeLinear") return node.has_input(2) ? op.input(2).type : DataType::U8;
  if (node.op == "ConstantOfShape") {
    const auto value = node.attributes.find("value");
    const bool is_set = value != node.attributes.end() && value->second.tensor;
    return is_set ? value->second.tensor->type : DataType::F32;
  }
  return op.input(is_among(node.op, "DequantizeLinear Where") ? 1 : 0).type;
}

}  // namespace

bool is_among(std::string_view op, std::string_view names) {
  while (!names.empty()) {
    const size_t length = std::min(names.find(' '), names.size());
    if (names.substr(0, length) == op) return true;
    names.remove_prefix(std::min(length + 1, names.size()));
  }
  return false;
}

bool is_elementwise(std::string_view op) {
  return is_among(op, kUnary) || is_among(op, kArithmetic) || is_among(op, kComparisons);
}

bool is_reduction(std::string_view op) { return op.starts_with("Reduce"); }

std::vector<ValueInfo> describe_results(const Operation& operation) {
  if (operation.node.op == "Split") return split(operation);
  Shape shape = result_shape(operation);
  return {{result_type(operation), std::move(shape)}};
}

}  // namespace framelane::onnx
