// Pooling and resizing.
#include <algorithm>

#include "modules/tensor/cudnn/plan/builder.h"

namespace framelane::cudnn {
namespace {

/// A launch whose window is the whole picture.
Launch picture_launch(Builder& builder, const Node& node, Head head) {
  const View& x = builder.input(node).view;
  if (x.rank() != 4) refuse(node, "in other than two dimensions");
  const auto whole = [&](int axis) {
    const int extent = static_cast<int>(x.shape[axis]);
    return Reach{.taps = {extent}, .extent = extent};
  };
  return {.head = head, .input = x, .rows = whole(2), .columns = whole(3)};
}

void emit_result(Builder& builder, const Node& node, Launch launch, Range range = {}) {
  launch.output = builder.allocate_result(node, 1);
  builder.define(node, {launch.output, range});
  builder.emit(std::move(launch));
}

void lower_max_pool(Builder& builder, const Node& node) {
  Launch launch = window_launch(builder, node);
  launch.head = Head::MaxPool;
  emit_result(builder, node, launch, builder.input(node).range);
}

void lower_average_pool(Builder& builder, const Node& node) {
  const bool counts_padding = node.integer("count_include_pad", 0) != 0;
  if (counts_padding && node.integer("ceil_mode", 0) != 0) {
    refuse(node, "with both ceil_mode and count_include_pad");
  }
  Launch launch = window_launch(builder, node);
  launch.head = counts_padding ? Head::PaddedAveragePool : Head::AveragePool;
  emit_result(builder, node, launch);
}

template <Head kHead>
void lower_global_pool(Builder& builder, const Node& node) {
  emit_result(builder, node, picture_launch(builder, node, kHead), builder.input(node).range);
}

float source_place(const Node& node, float place, float scale, float from, float to) {
  const std::string mode = node.text("coordinate_transformation_mode", "half_pixel");
  if (mode == "asymmetric") return place / scale;
  if (mode == "align_corners") return to > 1 ? place * (from - 1) / (to - 1) : 0;
  if (mode == "pytorch_half_pixel" && to == 1) return 0;
  if (mode != "half_pixel" && mode != "pytorch_half_pixel") refuse(node, "with " + mode);
  return (place + 0.5F) / scale - 0.5F;
}

float nearest_place(const Node& node, float place) {
  const std::string mode = node.text("nearest_mode", "round_prefer_floor");
  if (mode == "floor") return std::floor(place);
  if (mode == "ceil") return std::ceil(place);
  return mode == "round_prefer_ceil" ? std::floor(place + 0.5F) : std::ceil(place - 0.5F);
}

void lower_resize(Builder& builder, const Node& node) {
  const std::string mode = node.text("mode", "nearest");
  if (mode != "nearest" && mode != "linear") refuse(node, "with mode " + mode);
  if (builder.network().model->opset < 11) refuse(node, "of an opset before 11");
  if (node.integer("antialias", 0) != 0) refuse(node, "with antialias");
  if (node.attributes.contains("axes")) refuse(node, "with axes");
  if (node.text("keep_aspect_ratio_policy", "stretch") != "stretch") refuse(node, "with a policy");
  Launch launch = picture_launch(builder, node, mode == "linear" ? Head::Linear : Head::Nearest);
  const Shape& from = launch.input.shape;
  const Shape& to = builder.shape(node.outputs[0]);
  if (from[0] != to[0] || from[1] != to[1]) refuse(node, "across channels");
  if (std::max(to[2], to[3]) > 1 << 20) refuse(node, "to such a size");

  const std::vector<float> scales = builder.constant_or(node, 2, {});
  std::vector<float> places;
  for (const int axis : {2, 3}) {
    const auto extent = static_cast<float>(from[axis]);
    const auto count = static_cast<float>(to[axis]);
    const float scale = scales.size() == 4 ? scales[axis] : count / extent;
    for (int64_t i = 0; i < to[axis]; ++i) {
      const float place = source_place(node, static_cast<float>(i), scale, extent, count);
      places.push_back(clamp(mode == "linear" ? place : nearest_place(node, place), 0, extent - 1));
    }
  }
  launch.weights = builder.store(places, {std::ssize(places)}, true);
  emit_result(builder, node, launch, builder.input(node).range);
}

}  // namespace

Launch window_launch(Builder& builder, const Node& node) {
  constexpr int64_t kLargest = 1 << 14;
  Launch launch = picture_launch(builder, node, Head::Read);
  const onnx::Window window = onnx::window_of(node, builder.network().shapes);
  for (const int axis : {0, 1}) {
    const auto number = [&](const Shape& numbers) {
      if (numbers.at(axis) < 0 || numbers[axis] > kLargest) refuse(node, "with such a window");
      return static_cast<int>(numbers[axis]);
    };
    Reach& reach = axis == 0 ? launch.rows : launch.columns;
    reach.taps = {number(window.kernel), number(window.strides), number(window.dilations)};
    reach.pad = number(window.pads_before);
  }
  return launch;
}

Lowerings window_lowerings() {
  return {
      {"AveragePool", lower_average_pool},
      {"GlobalAveragePool", lower_global_pool<Head::AveragePool>},
      {"GlobalMaxPool", lower_global_pool<Head::MaxPool>},
      {"MaxPool", lower_max_pool},
      {"Resize", lower_resize},
  };
}

}  // namespace framelane::cudnn
