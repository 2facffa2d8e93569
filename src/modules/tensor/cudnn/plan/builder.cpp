#include "modules/tensor/cudnn/plan/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace framelane::cudnn {
namespace {

/// Kernels count a frame's elements in 32 bits.
constexpr int64_t kMostElements = int64_t{1} << 30;

bool is_float_port(const TensorSpec& port) {
  if (port.element != ElementType::F32 && port.element != ElementType::F16) {
    throw Unsupported(fmt::format("the element type of '{}'", port.name));
  }
  return port.element == ElementType::F32;
}

void check_shape(const Shape& shape) {
  const int64_t count = onnx::element_count(shape);
  if (count == 0 || count > kMostElements || shape.size() > kMaxAxes) {
    throw Unsupported(fmt::format("tensors of shape {}", onnx::to_string(shape)));
  }
}

}  // namespace

Builder::Builder(const infer::Network& network) : network_(network) {
  for (const TensorSpec& port : network.inputs) {
    const Storage storage{Home::Input, is_float_port(port), 0, program_.input_count++};
    values_[port.name] = {add_buffer(storage, port.shape, kDense)};
  }
  const std::vector<Node>& nodes = network.model->nodes;
  const auto feeds = [&](const std::string& name) { return feeds_products_.contains(name); };
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (node->op == "Conv" || node->op == "MatMul" || node->op == "Gemm" ||
        std::ranges::any_of(node->outputs, feeds)) {
      feeds_products_.insert(node->inputs.begin(), node->inputs.end());
    }
  }
}

Program Builder::finish() && {
  for (const TensorSpec& port : network_.outputs) {
    const Storage storage{Home::Output, is_float_port(port), 0, program_.output_count++};
    const View& result = value(port.name).view;
    emit({.input = result, .output = add_buffer(storage, result.shape, kDense)});
  }
  return std::move(program_);
}

bool Builder::is_constant(const std::string& name) const {
  return folded_.contains(name) || network_.shapes.at(name).constant.has_value();
}

std::vector<float> Builder::elements_of(const std::string& name) const {
  if (const auto folded = folded_.find(name); folded != folded_.end()) return folded->second;
  const onnx::Constant& constant = *network_.shapes.at(name).constant;
  if (onnx::size_of(constant.type) == 0) {
    throw Unsupported(fmt::format("constants of type {}", onnx::to_string(constant.type)));
  }
  return constant.floats();
}

std::vector<float> Builder::constant(const Node& node, size_t input) const {
  if (!node.has_input(input) || !is_constant(node.inputs[input])) {
    refuse(node, fmt::format("unless its input {} is a constant", input + 1));
  }
  return elements_of(node.inputs[input]);
}

std::vector<float> Builder::constant_or(const Node& node, size_t input,
                                        std::vector<float> otherwise) const {
  return node.has_input(input) ? constant(node, input) : std::move(otherwise);
}

void Builder::define_constant(const std::string& name, std::vector<float> elements) {
  folded_[name] = std::move(elements);
}

const Value& Builder::value(const std::string& name) {
  if (const auto known = values_.find(name); known != values_.end()) return known->second;
  if (!is_constant(name)) throw Unsupported(fmt::format("the optional output '{}'", name));
  return values_[name] = {store(elements_of(name), shape(name), true)};
}

void Builder::define(const Node& node, Value value, size_t output) {
  check_shape(value.view.shape);
  values_[node.outputs.at(output)] = std::move(value);
}

View Builder::add_buffer(Storage storage, const Shape& shape, int inner_axis) {
  check_shape(shape);
  View view{static_cast<int>(program_.buffers.size()), 0, shape, Shape(shape.size(), 1)};
  int64_t elements = inner_axis == kDense ? 1 : round_up(shape.at(inner_axis), kLanes);
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    if (axis == inner_axis) continue;
    view.strides[axis] = elements;
    elements *= shape[axis];
  }
  check_shape({elements});
  storage.elements = round_up(elements, kLanes);
  program_.buffers.push_back(storage);
  return view;
}

View Builder::allocate(const Shape& shape, int inner_axis, bool is_float) {
  return add_buffer({Home::Arena, is_float}, shape, inner_axis);
}

View Builder::allocate_result(const Node& node, int inner_axis) {
  const std::string& name = node.outputs.at(0);
  return allocate(shape(name), inner_axis, !feeds_products_.contains(name));
}

int Builder::inner_axis_like(const View& view) const {
  const bool is_input = program_.storage(view).home == Home::Input;
  return view.rank() == 4 && (view.strides[1] == 1 || is_input) ? 1 : kDense;
}

View Builder::store(std::span<const float> elements, const Shape& shape, bool is_float) {
  const int64_t start = std::ssize(program_.constants);
  View view = add_buffer({Home::Constants, is_float, 0, start}, shape, kDense);
  program_.constants.resize(
      round_up(start + program_.storage(view).bytes(), MemoryPool::kAlignment));
  uint8_t* to = program_.constants.data() + start;
  if (is_float) {
    std::memcpy(to, elements.data(), elements.size_bytes());
    return view;
  }
  for (const float element : elements) {
    const Half half = narrow(element);
    if (std::isinf(widen(half))) throw Unsupported("weights beyond the range of FP16");
    std::memcpy(to, &half, sizeof half);
    to += sizeof half;
  }
  return view;
}

View Builder::copy(const View& view, int inner_axis, bool is_float) {
  View result = allocate(view.shape, inner_axis, is_float);
  emit({.input = view, .output = result});
  return result;
}

View Builder::reshape(const View& view, const Shape& shape) {
  if (std::optional<View> same = view.reshaped(shape)) return *std::move(same);
  return *copy(view, kDense, program_.storage(view).is_float).reshaped(shape);
}

void Builder::map(const Node& node, const View& view, std::vector<Step> steps, Range range) {
  const Shape& extents = shape(node.outputs.at(0));
  const View input = view.broadcast(extents);
  int inner_axis = inner_axis_like(input);
  for (Step& step : steps) {
    if (!step.operand) continue;
    step.operand = step.operand->broadcast(extents);
    inner_axis = std::max(inner_axis, inner_axis_like(*step.operand));
  }
  const View output = allocate_result(node, inner_axis);
  emit({.input = input, .output = output, .steps = std::move(steps)});
  define(node, {output, range});
}

void refuse(const Node& node, std::string_view detail) {
  throw Unsupported(fmt::format("the operator {}{}{}", node.op, detail.empty() ? "" : " ", detail));
}

int axis_of(const Node& node, int rank, int64_t otherwise) {
  const int64_t axis = node.integer("axis", otherwise);
  if (axis < -rank || axis >= rank) refuse(node, "on an axis that its input does not have");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Program lower(const infer::Network& network) {
  Lowerings lowerings = elementwise_lowerings();
  lowerings.merge(movement_lowerings());
  lowerings.merge(product_lowerings());
  lowerings.merge(window_lowerings());

  Builder builder(network);
  const auto is_known = [&](const std::string& name) {
    return name.empty() || builder.is_constant(name);
  };
  for (const Node& node : network.model->nodes) {
    if (std::ranges::all_of(node.outputs, is_known)) continue;
    const auto lowering = lowerings.find(node.op);
    if (!node.domain.empty() || lowering == lowerings.end()) refuse(node);
    const onnx::DataType type = network.shapes.at(node.outputs[0]).type;
    if (type != onnx::DataType::F32 && type != onnx::DataType::F16 && node.op != "QuantizeLinear") {
      refuse(node, "on " + onnx::to_string(type));
    }
    lowering->second(builder, node);
  }
  return std::move(builder).finish();
}

}  // namespace framelane::cudnn
