#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "modules/tensor/onnx/operators.h"

namespace framelane::onnx {
namespace {

/// Enough for the anchors that an exported detector computes from its input's size.
constexpr int64_t kMostFoldedElements = 1 << 18;

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/// The elements of `from` at `first` plus each position in `shape` times `strides`.
Constant strided(const Constant& from, const Shape& shape, int64_t first, const Shape& strides) {
  auto [result, bytes] = Constant::allocate(from.type, shape);
  const size_t size = size_of(from.type);
  for (size_t index = 0; index * size < result.bytes.size(); ++index) {
    int64_t source = first;
    auto rest = static_cast<int64_t>(index);
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      source += rest % shape[axis] * strides[axis];
    }
    std::memcpy(bytes + index * size, from.bytes.data() + source * size, size);
  }
  return result;
}

Constant expanded(const Constant& from, const Shape& shape) {
  Shape strides = strides_of(from.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (from.shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return strided(from, shape, 0, strides);
}

Constant sliced(const Operation& op) {
  const SliceRange range = slice_of(op.node, op.shapes);
  Shape strides = strides_of(op.shape(0));
  int64_t first = 0;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    first += range.starts[axis] * strides[axis];
    strides[axis] *= range.steps[axis];
  }
  return strided(op.constant(0), range.counts, first, strides);
}

Constant transposed(const Operation& op, const Shape& shape) {
  const Shape original = strides_of(op.shape(0));
  Shape strides = permutation_of(op.node, shape.size());
  for (int64_t& stride : strides) stride = original[stride];
  return strided(op.constant(0), shape, 0, strides);
}

/// Gather and Concat, which string runs of bytes together for each position before their axis.
Constant strung(const Operation& op, const ValueInfo& result) {
  auto [constant, bytes] = Constant::allocate(result.type, result.shape);
  if (constant.bytes.empty()) return constant;
  const Shape& first = op.shape(0);
  const size_t axis = op.axis(0);
  const int64_t outer = element_count({first.begin(), first.begin() + axis});
  for (int64_t position = 0; position < outer; ++position) {
    const auto block_of = [&](size_t input) {
      const Constant& from = op.constant(input);
      require(from.type == result.type, "their types differ");
      const size_t size = from.bytes.size() / outer;
      return from.bytes.subspan(position * size, size);
    };
    if (op.node.op == "Concat") {
      for (size_t input = 0; input < op.node.inputs.size(); ++input) {
        bytes = std::ranges::copy(block_of(input), bytes).out;
      }
      continue;
    }
    for (const int64_t index : op.constant(1).integers()) {
      require(index >= -first[axis] && index < first[axis], "an index is out of range");
      const size_t size = block_of(0).size() / first[axis];
      bytes = std::copy_n(block_of(0).data() + axis_of(index, first[axis]) * size, size, bytes);
    }
  }
  return constant;
}

template <class Number>
std::vector<Number> numbers_of(const Constant& constant) {
  if constexpr (std::is_integral_v<Number>) {
    return constant.integers();
  } else {
    return constant.floats();
  }
}

/// Nothing for an unknown operator, or for integers that would overflow.
template <class Number>
std::optional<Number> calculate(std::string_view op, Number a, Number b) {
  if (op == "Equal") return a == b;
  if constexpr (std::is_integral_v<Number>) {
    constexpr Number kLimit = Number{1} << 31;
    if (a < -kLimit || a > kLimit || b < -kLimit || b > kLimit) return std::nullopt;
    if (op == "Div" && b == 0) return std::nullopt;
  } else {
    if (op == "Floor") return std::floor(a);
    if (op == "Ceil") return std::ceil(a);
    if (op == "Sqrt") return std::sqrt(a);
  }
  if (op == "Neg") return -a;
  if (op == "Add") return a + b;
  if (op == "Sub") return a - b;
  if (op == "Mul") return a * b;
  if (op == "Div") return a / b;
  return std::nullopt;
}

template <class Number>
std::optional<Constant> calculated(const Operation& op, const ValueInfo& result) {
  const auto operand = [&](size_t input) {
    return numbers_of<Number>(expanded(op.constant(input), result.shape));
  };
  std::vector<Number> values(element_count(result.shape));
  if (op.node.op == "Range") {
    const Number start = numbers_of<Number>(op.constant(0)).at(0);
    const Number step = numbers_of<Number>(op.constant(2)).at(0);
    for (size_t index = 0; index < values.size(); ++index) {
      values[index] = start + static_cast<Number>(index) * step;
    }
  } else if (op.node.op == "Where") {
    const std::vector<Number> choice = operand(0), a = operand(1), b = operand(2);
    for (size_t index = 0; index < values.size(); ++index) {
      values[index] = choice[index] != 0 ? a[index] : b[index];
    }
  } else {
    const bool is_binary = is_among(op.node.op, "Add Sub Mul Div Equal");
    const std::vector<Number> a = operand(0), b = operand(is_binary ? 1 : 0);
    for (size_t index = 0; index < values.size(); ++index) {
      const std::optional<Number> value = calculate(op.node.op, a[index], b[index]);
      if (!value) return std::nullopt;
      values[index] = *value;
    }
  }
  if constexpr (std::is_integral_v<Number>) {
    return Constant::of_integers(result.shape, values, result.type);
  } else {
    return Constant::of_floats(result.shape, values);
  }
}

std::optional<Constant> cast(const Constant& from, DataType type) {
  if (type == from.type) return from;
  if (type == DataType::F32) return Constant::of_floats(from.shape, from.floats());
  if (is_float(type) || type == DataType::Bool) return std::nullopt;
  return Constant::of_integers(from.shape, from.integers(), type);
}

Constant measured(const Operation& op, const Shape& shape) {
  const Shape& input = op.shape(0);
  const int64_t rank = std::ssize(input);
  const int64_t start = op.node.integer("start", 0);
  const int64_t first = std::clamp<int64_t>(start < 0 ? start + rank : start, 0, rank);
  return Constant::of_integers(shape, {input.begin() + first, input.end()});
}

Constant filled(const Node& node, const Shape& shape) {
  const auto found = node.attributes.find("value");
  Constant value = found != node.attributes.end() && found->second.tensor
                       ? *found->second.tensor
                       : Constant::of_floats({}, {0});
  require(element_count(value.shape) == 1, "its value is not one number");
  value.shape.clear();
  return expanded(value, shape);
}

}  // namespace

std::optional<Constant> fold(const Operation& operation, const ValueInfo& result) {
  const std::string& op = operation.node.op;
  if (op == "Shape") return measured(operation, result.shape);
  const auto is_known = [&](const std::string& input) {
    return input.empty() || operation.shapes.at(input).constant;
  };
  if (size_of(result.type) == 0 || !std::ranges::all_of(operation.node.inputs, is_known)) {
    return std::nullopt;
  }
  const Constant& first = operation.constant(0);
  if (op == "Cast") return cast(first, result.type);
  if (op != "ConstantOfShape" && !is_among(op, "Equal Where") && first.type != result.type) {
    return std::nullopt;
  }
  if (is_among(op, "Identity Reshape Flatten Squeeze Unsqueeze")) {
    require(element_count(result.shape) == element_count(first.shape), "it names an axis twice");
    return Constant{first.type, result.shape, first.bytes, first.owner};
  }
  if (element_count(result.shape) > kMostFoldedElements) return std::nullopt;
  if (op == "Slice") return sliced(operation);
  if (op == "Transpose") return transposed(operation, result.shape);
  if (op == "Expand") return expanded(first, result.shape);
  if (op == "ConstantOfShape") return filled(operation.node, result.shape);
  if (op == "Gather" || op == "Concat") return strung(operation, result);
  if (!is_among(op, "Add Sub Mul Div Neg Floor Ceil Sqrt Equal Where Range")) return std::nullopt;
  if (result.type == DataType::F32) return calculated<float>(operation, result);
  if (is_float(result.type) || is_float(first.type)) return std::nullopt;
  return calculated<int64_t>(operation, result);
}

}  // namespace framelane::onnx
