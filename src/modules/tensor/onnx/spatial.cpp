// The shapes of operators that work across a picture's rows and columns.
#include <algorithm>

#include "modules/tensor/onnx/operators.h"

namespace framelane::onnx {
namespace {

constexpr int64_t kLargestWindow = 1 << 20;

Shape window_list(const Node& node, const char* name, Shape otherwise, int64_t least) {
  const size_t size = otherwise.size();
  Shape list = node.integers(name, std::move(otherwise));
  const auto fits = [&](int64_t value) { return value >= least && value <= kLargestWindow; };
  require(list.size() == size && std::ranges::all_of(list, fits), "its window is impossible");
  return list;
}

Shape windowed(const Operation& op) {
  if (op.node.attributes.contains("output_shape")) throw UnknownUntilRun();
  const Window window = window_of(op.node, op.shapes);
  const bool spreads = op.node.op == "ConvTranspose";
  Shape shape = op.shape(0);
  if (op.node.op.starts_with("Conv")) {
    const Shape& weights = op.shape(1);
    const int64_t groups = op.node.integer("group", 1);
    require(groups > 0 && shape[1] % groups == 0 && weights[0] % groups == 0 &&
                shape[1] == (spreads ? weights[0] : element_count({weights[1], groups})),
            "its weights do not suit its input's channels");
    shape[1] = spreads ? element_count({weights[1], groups}) : weights[0];
    require(!op.node.has_input(2) || op.shape(2) == Shape{shape[1]}, "its bias has another size");
  }
  const Shape extra = op.node.integers("output_padding", Shape(window.kernel.size(), 0));
  for (size_t axis = 0; axis < window.kernel.size(); ++axis) {
    int64_t& extent = shape[axis + 2];
    const int64_t stride = window.strides[axis];
    const int64_t reach = (window.kernel[axis] - 1) * window.dilations[axis] + 1;
    const int64_t pads = window.pads_before[axis] + window.pads_after[axis];
    if (spreads) {
      extent = (extent - 1) * stride + reach + element_count({extra.at(axis)}) - pads;
      continue;
    }
    const int64_t room = extent + pads - reach;
    require(room >= 0, "its window is larger than its input");
    int64_t count = room / stride + 1;
    if (op.node.integer("ceil_mode", 0) != 0 && room % stride != 0) {
      // Opsets and runtimes disagree on whether a window counts that starts in the last padding.
      if (count * stride >= extent + window.pads_before[axis]) throw UnknownUntilRun();
      ++count;
    }
    extent = count;
  }
  return shape;
}

Shape pooled_globally(const Operation& op) {
  Shape shape{op.shape(0).at(0), op.shape(0).at(1)};
  shape.resize(op.shape(0).size(), 1);
  return shape;
}

Shape resized(const Operation& op) {
  if (op.node.attributes.contains("axes") ||
      op.node.text("keep_aspect_ratio_policy", "stretch") != "stretch" ||
      op.node.text("coordinate_transformation_mode", "") == "tf_crop_and_resize") {
    throw UnknownUntilRun();
  }
  Shape shape = op.shape(0);
  if (op.node.has_input(3) && !op.constant(3).bytes.empty()) {
    require(op.shape(3) == Shape{std::ssize(shape)}, "its sizes do not suit its input");
    return op.constant(3).integers();
  }
  const std::vector<float> scales = op.node.inputs.size() == 1
                                        ? op.node.attributes.at("scales").floats
                                        : op.constant(op.node.inputs.size() == 2 ? 1 : 2).floats();
  require(scales.size() == shape.size(), "its scales do not suit its input");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(scales[axis] > 0 && scales[axis] < 1e6F, "a scale is impossible");
    shape[axis] = static_cast<int64_t>(scales[axis] * static_cast<float>(shape[axis]));
  }
  return shape;
}

Shape reblocked(const Operation& op) {
  const Shape& in = op.shape(0);
  const int64_t block = op.node.integer("blocksize", 0);
  require(in.size() == 4 && block > 0 && block < 1024, "its block size is impossible");
  Shape shape = op.node.op == "DepthToSpace"
                    ? Shape{in[0], in[1] / (block * block), in[2] * block, in[3] * block}
                    : Shape{in[0], in[1] * block * block, in[2] / block, in[3] / block};
  require(element_count(shape) == element_count(in), "its blocks do not divide its input");
  return shape;
}

}  // namespace

Window window_of(const Node& node, const Shapes& shapes) {
  const Operation operation{node, shapes};
  const Shape& input = operation.shape(0);
  require(input.size() >= 3, "its input has too few axes");
  const size_t axes = input.size() - 2;
  Shape kernel(axes, 0);
  if (node.has_input(1)) {
    const Shape& weights = operation.shape(1);
    require(weights.size() == input.size(), "its weights do not suit its input");
    kernel.assign(weights.begin() + 2, weights.end());
  }
  const Shape pads = window_list(node, "pads", Shape(2 * axes, 0), 0);
  Window window{.kernel = window_list(node, "kernel_shape", kernel, 1),
                .strides = window_list(node, "strides", Shape(axes, 1), 1),
                .dilations = window_list(node, "dilations", Shape(axes, 1), 1),
                .pads_before = {pads.begin(), pads.begin() + axes},
                .pads_after = {pads.begin() + axes, pads.end()}};
  require(!node.has_input(1) || window.kernel == kernel, "its weights do not suit its window");
  const std::string automatic = node.text("auto_pad", "NOTSET");
  if (automatic == "NOTSET" || automatic.empty()) return window;
  for (size_t axis = 0; axis < axes; ++axis) {
    const int64_t extent = input[axis + 2];
    const int64_t stride = window.strides[axis];
    const int64_t reach = (window.kernel[axis] - 1) * window.dilations[axis] + 1;
    const int64_t lacking = node.op == "ConvTranspose"
                                ? reach - stride
                                : (extent - 1) / stride * stride + reach - extent;
    const int64_t total = automatic == "VALID" ? 0 : std::max<int64_t>(lacking, 0);
    window.pads_before[axis] = automatic == "SAME_LOWER" ? (total + 1) / 2 : total / 2;
    window.pads_after[axis] = total - window.pads_before[axis];
  }
  return window;
}

Shape spatial_result_shape(const Operation& operation) {
  const std::string& name = operation.node.op;
  if (is_among(name, "Conv ConvTranspose MaxPool AveragePool")) return windowed(operation);
  if (is_among(name, "GlobalAveragePool GlobalMaxPool")) return pooled_globally(operation);
  if (is_among(name, "Resize Upsample")) return resized(operation);
  if (is_among(name, "DepthToSpace SpaceToDepth")) return reblocked(operation);
  throw UnknownUntilRun();
}

}  // namespace framelane::onnx
