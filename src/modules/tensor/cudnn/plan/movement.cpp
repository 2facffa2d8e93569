// Operators that only move elements. Most become views.
#include <algorithm>
#include <numeric>

#include "modules/tensor/cudnn/plan/builder.h"

namespace framelane::cudnn {
namespace {

void lower_reshape(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  if (!x.quantised_by.empty()) refuse(node, "on integers");
  builder.define(node, {builder.reshape(x.view, builder.shape(node.outputs[0])), x.range});
}

void lower_expand(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  builder.define(node, {x.view.broadcast(builder.shape(node.outputs[0])), x.range});
}

void lower_transpose(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  Shape reversed(x.view.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  builder.define(node, {x.view.transposed(node.integers("perm", reversed)), x.range});
}

void lower_slice(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  const onnx::SliceRange range = onnx::slice_of(node, builder.network().shapes);
  View view = x.view;
  for (int axis = 0; axis < view.rank(); ++axis) {
    view = view.sliced(axis, range.starts[axis], builder.shape(node.outputs[0])[axis],
                       range.steps[axis]);
  }
  builder.define(node, {view, x.range});
}

void lower_split(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  const int axis = axis_of(node, x.view.rank(), 0);
  int64_t start = 0;
  for (size_t part = 0; part < node.outputs.size(); ++part) {
    if (node.outputs[part].empty()) refuse(node, "with a part that has no name");
    const int64_t count = builder.shape(node.outputs[part])[axis];
    builder.define(node, {x.view.sliced(axis, start, count), x.range}, part);
    start += count;
  }
}

void lower_gather(Builder& builder, const Node& node) {
  const Value& x = builder.input(node);
  const int axis = axis_of(node, x.view.rank(), 0);
  const std::optional<onnx::Constant>& given =
      builder.network().shapes.at(node.inputs.at(1)).constant;
  const Shape indices = given ? given->integers() : Shape();
  const int64_t extent = x.view.shape[axis];
  if (indices.size() != 1 || indices[0] < -extent || indices[0] >= extent) {
    refuse(node, "with other than one constant index");
  }
  const View part = x.view.sliced(axis, (indices[0] + extent) % extent, 1);
  builder.define(node, {builder.reshape(part, builder.shape(node.outputs[0])), x.range});
}

void lower_concat(Builder& builder, const Node& node) {
  int inner_axis = Builder::kDense;
  Range range{kInfinity, -kInfinity};
  for (const std::string& name : node.inputs) {
    const Value& part = builder.value(name);
    inner_axis = std::max(inner_axis, builder.inner_axis_like(part.view));
    range = {std::min(range.low, part.range.low), std::max(range.high, part.range.high)};
  }
  const View whole = builder.allocate_result(node, inner_axis);
  const int axis = axis_of(node, whole.rank(), 0);
  int64_t start = 0;
  for (const std::string& name : node.inputs) {
    const View& part = builder.value(name).view;
    builder.emit({.input = part, .output = whole.sliced(axis, start, part.shape[axis])});
    start += part.shape[axis];
  }
  builder.define(node, {whole, range});
}

void lower_pad(Builder& builder, const Node& node) {
  const View& x = builder.input(node).view;
  const Shape pads = onnx::pads_of(node, builder.network().shapes);
  const std::vector<float> fill = builder.constant_or(node, 2, {node.number("value", 0)});
  if (node.text("mode", "constant") != "constant" || fill.size() != 1) {
    refuse(node, "with other than a constant");
  }
  if (std::ranges::any_of(pads, [](int64_t pad) { return pad < 0; })) refuse(node, "that crops");
  const View filler = builder.store(fill, {}, true);
  const View whole = builder.allocate_result(node, builder.inner_axis_like(x));
  View inside = whole;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t end = pads[axis] + x.shape[axis];
    for (const View& border :
         {inside.sliced(axis, 0, pads[axis]), inside.sliced(axis, end, whole.shape[axis] - end)}) {
      if (border.shape[axis] == 0) continue;
      builder.emit({.input = filler.broadcast(border.shape), .output = border});
    }
    inside = inside.sliced(axis, pads[axis], x.shape[axis]);
  }
  builder.emit({.input = x, .output = inside});
  builder.define(node, {whole});
}

}  // namespace

Lowerings movement_lowerings() {
  return {
      {"Cast", lower_reshape},      {"Concat", lower_concat},   {"Expand", lower_expand},
      {"Flatten", lower_reshape},   {"Gather", lower_gather},   {"Identity", lower_reshape},
      {"Pad", lower_pad},           {"Reshape", lower_reshape}, {"Slice", lower_slice},
      {"Split", lower_split},       {"Squeeze", lower_reshape}, {"Transpose", lower_transpose},
      {"Unsqueeze", lower_reshape},
  };
}

}  // namespace framelane::cudnn
