#include "modules/tensor/onnx/shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "framelane/diagnostic.h"
#include "modules/tensor/onnx/operators.h"

namespace framelane::onnx {
namespace {

/// Older operators broadcast by attributes.
constexpr int64_t kOldestOpset = 7;
constexpr size_t kMostAxes = 32;
constexpr int64_t kLargestStep = int64_t{1} << 41;
constexpr size_t kMostFoldedBytes = size_t{2} << 30;

/// Returns the bytes that were folded.
size_t add_results(const Node& node, Shapes& shapes, bool may_fold) {
  for (const std::string& input : node.inputs) {
    if (!input.empty() && !shapes.values.contains(input)) throw UnknownUntilRun();
  }
  const Operation operation{node, shapes};
  std::vector<ValueInfo> results = describe_results(operation);
  for (const ValueInfo& result : results) {
    require(result.shape.size() <= kMostAxes, "its result has too many axes");
    element_count(result.shape);
  }
  if (may_fold && results.size() == 1) results[0].constant = fold(operation, results[0]);
  for (size_t position = 0; position < node.outputs.size(); ++position) {
    if (node.outputs[position].empty()) continue;
    if (position >= results.size()) throw UnknownUntilRun();
    require(shapes.values.emplace(node.outputs[position], results[position]).second,
            "another value has its result's name");
  }
  return !results.empty() && results[0].constant ? results[0].constant->bytes.size() : 0;
}

Error unsuitable(const Model& model, const Node& node, const Shapes& shapes, const char* why) {
  std::string given;
  for (const std::string& input : node.inputs) {
    if (!input.empty()) given += (given.empty() ? "" : ", ") + to_string(shapes.at(input).shape);
  }
  return {"E524",
          fmt::format("in the model '{}', the {} node{} cannot take {}: {}", model.path, node.op,
                      node.name.empty() ? "" : " '" + node.name + "'",
                      given.empty() ? "no input" : given, why),
          "Check the input's size: many networks need multiples of 32."};
}

}  // namespace

void require(bool condition, const char* problem) {
  if (!condition) throw Error("E524", problem);
}

const Constant& Operation::constant(size_t position) const {
  const auto& known = input(position).constant;
  if (!known) throw UnknownUntilRun();
  return *known;
}

Shape Operation::list(std::string_view attribute, size_t position) const {
  return node.has_input(position) ? constant(position).integers() : node.integers(attribute);
}

size_t Operation::axis(int64_t otherwise) const {
  return axis_of(node.integer("axis", otherwise), shape(0).size());
}

Shapes infer_shapes(const Model& model, const std::vector<Shape>& inputs) {
  Shapes shapes;
  for (const auto& [name, constant] : model.initialisers) {
    if (constant.type == DataType::Undefined) continue;
    ValueInfo& value = shapes.values[name] = {constant.type, constant.shape};
    if (size_of(constant.type) > 0) value.constant = constant;
  }
  for (size_t position = 0; position < model.inputs.size(); ++position) {
    element_count(inputs.at(position));
    shapes.values[model.inputs[position].name] = {model.inputs[position].type, inputs[position]};
  }
  size_t folded_bytes = 0;
  for (const Node& node : model.nodes) {
    try {
      if (!node.domain.empty() || model.opset < kOldestOpset) throw UnknownUntilRun();
      folded_bytes += add_results(node, shapes, folded_bytes < kMostFoldedBytes);
    } catch (const UnknownUntilRun&) {
      shapes.unknown_operator = node.domain.empty() ? node.op : node.domain + "." + node.op;
      if (node.op.empty()) shapes.unknown_operator += "(unnamed)";
      return shapes;
    } catch (const Error& error) {
      throw unsuitable(model, node, shapes, error.what());
    } catch (const std::out_of_range&) {
      throw unsuitable(model, node, shapes, "an input, axis or value is missing");
    }
  }
  for (const Port& output : model.outputs) {
    if (shapes.values.contains(output.name)) continue;
    throw Error("E524", fmt::format("nothing in the model '{}' makes its output '{}'", model.path,
                                    output.name));
  }
  return shapes;
}

size_t axis_of(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "it names an axis that is not there");
  return axis < 0 ? axis + count : axis;
}

Shape named_axes(const Node& node, const Shapes& shapes) {
  return Operation{node, shapes}.list("axes", node.op == "Slice" ? 3 : 1);
}

Shape permutation_of(const Node& node, size_t rank) {
  Shape reversed(rank);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Shape permutation = node.integers("perm", reversed);
  require(permutation.size() == rank && std::ranges::is_permutation(permutation, reversed),
          "its order of axes is impossible");
  return permutation;
}

SliceRange slice_of(const Node& node, const Shapes& shapes) {
  const Operation operation{node, shapes};
  const Shape& input = operation.shape(0);
  const Shape starts = operation.list("starts", 1);
  const Shape ends = operation.list("ends", 2);
  const Shape axes = named_axes(node, shapes);
  const Shape steps = operation.list("steps", 4);
  SliceRange range{Shape(input.size(), 0), Shape(input.size(), 1), input};
  for (size_t index = 0; index < starts.size(); ++index) {
    const size_t axis =
        axis_of(axes.empty() ? static_cast<int64_t>(index) : axes.at(index), input.size());
    const int64_t extent = input[axis];
    const int64_t step =
        steps.empty() ? 1 : std::clamp(steps.at(index), -kLargestStep, kLargestStep);
    require(step != 0, "its step is zero");
    if (extent == 0) continue;
    const auto bounded = [&](int64_t position, int64_t least) {
      return std::clamp(position < 0 ? position + extent : position, least,
                        step > 0 ? extent : extent - 1);
    };
    const int64_t start = bounded(starts[index], 0);
    const int64_t end = bounded(ends.at(index), step > 0 ? 0 : -1);
    const int64_t distance = step > 0 ? end - start : start - end;
    range.counts[axis] = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
    range.starts[axis] = start;
    range.steps[axis] = range.counts[axis] > 1 ? step : 1;
  }
  return range;
}

Shape pads_of(const Node& node, const Shapes& shapes) {
  const Operation operation{node, shapes};
  const size_t rank = operation.shape(0).size();
  const Shape given = operation.list("pads", 1);
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (node.has_input(3)) axes = operation.constant(3).integers();
  const auto fits = [](int64_t pad) { return pad > -kLargestStep && pad < kLargestStep; };
  require(given.size() == 2 * axes.size() && std::ranges::all_of(given, fits),
          "its padding does not suit its input");
  Shape pads(2 * rank, 0);
  for (size_t index = 0; index < axes.size(); ++index) {
    const size_t axis = axis_of(axes[index], rank);
    pads[axis] = given[index];
    pads[rank + axis] = given[axes.size() + index];
  }
  return pads;
}

}  // namespace framelane::onnx
