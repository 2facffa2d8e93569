#include "modules/tensor/parts/specs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::tensor {
namespace {

using kernel::TensorAxis;

constexpr std::array<std::string_view, 9> kNames{"uint8", "int8", "int16", "int32", "int64",
                                                 "fp16",  "bf16", "fp32",  "fp64"};
constexpr std::array<std::string_view, 9> kLongNames{
    "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"};

[[noreturn]] void refuse(const TensorSpec& spec, std::string_view reason) {
  const std::string name = spec.name.empty() ? "" : fmt::format("'{}' ", spec.name);
  throw Error("E500", fmt::format("the tensor {}({}) {}", name, describe(spec), reason));
}

void check_size(const TensorSpec& spec, double bytes) {
  if (bytes > kMostBytes) refuse(spec, "does not fit in the 2 GiB that a frame's tensors may take");
}

size_t rounded_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

TensorAxis cut_into_tiles(int size, int tile) {
  tile = std::min(tile, size);
  const int last = (size - 1) / tile;
  return {size, tile, size - last * tile, last};
}

/// There are at most two extents of tile on each axis, and so sixteen sizes of tile.
double tiled_bytes(const kernel::TensorView& view) {
  const std::array axes{view.depth, view.height, view.width, view.channels};
  double total = 0;
  for (unsigned edges = 0; edges < 16; ++edges) {
    double tiles = 1;
    double bytes = kernel::bytes_of(view.coding.element);
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const bool is_edge = (edges >> axis & 1) != 0;
      tiles *= is_edge ? 1 : axes[axis].last;
      bytes *= is_edge ? axes[axis].last_tile : axes[axis].tile;
    }
    total += tiles * std::ceil(bytes / view.alignment) * view.alignment;
  }
  return total;
}

void apply_tiling(const TensorSpec& spec, kernel::TensorView& view) {
  const Tiling& tiling = *spec.tiling;
  if (std::min({tiling.depth, tiling.height, tiling.width, tiling.channels}) < 1 ||
      tiling.alignment < 0) {
    refuse(spec, "has tiles of no size");
  }
  if (tiling.channel_blocks && !tiling.pads_channels) refuse(spec, "has cblock without align_c16");
  if (packed_bytes(TensorFormat{spec.element, spec.shape}) == 0) refuse(spec, "has no elements");
  view.arrangement =
      tiling.channel_blocks ? kernel::Arrangement::TilesOfBlocks : kernel::Arrangement::Tiles;
  view.alignment = std::max(tiling.alignment, 1);
  view.depth = cut_into_tiles(view.depth.size, tiling.depth);
  view.height = cut_into_tiles(view.height.size, tiling.height);
  view.width = cut_into_tiles(view.width.size, tiling.width);
  view.channels = cut_into_tiles(view.channels.size, tiling.channels);
  if (tiling.pads_channels) {
    const size_t padded = rounded_up(view.channels.size, kernel::kChannelBlock);
    check_size(spec, static_cast<double>(padded));
    view.channels.last_tile += static_cast<int>(padded) - view.channels.size;
  }
  check_size(spec, tiled_bytes(view));
}

}  // namespace

Extents extents_of(const TensorSpec& spec) {
  auto bytes = static_cast<double>(size_of(spec.element));
  for (const int64_t extent : spec.shape) {
    if (extent < 0) refuse(spec, "has an axis of unknown size");
    bytes *= static_cast<double>(std::max<int64_t>(extent, 1));
  }
  check_size(spec, bytes);

  std::vector<int64_t> rest = spec.shape;
  if (spec.layout == TensorLayout::ChannelsFirst && rest.size() > 2) {
    if (rest[0] != 1) refuse(spec, "holds a batch, where one frame's tensor is expected");
    std::rotate(rest.begin() + 1, rest.begin() + 2, rest.end());
  }
  Extents extents;
  for (int* axis : {&extents.channels, &extents.width, &extents.height}) {
    if (rest.empty()) break;
    *axis = static_cast<int>(rest.back());
    rest.pop_back();
  }
  for (const int64_t extent : rest) extents.depth *= static_cast<int>(extent);
  return extents;
}

std::vector<int64_t> shape_of(const Extents& extents, TensorLayout layout) {
  std::vector<int64_t> shape{1};
  if (layout == TensorLayout::ChannelsFirst) shape.push_back(extents.channels);
  if (extents.depth != 1) shape.push_back(extents.depth);
  shape.push_back(extents.height);
  shape.push_back(extents.width);
  if (layout != TensorLayout::ChannelsFirst) shape.push_back(extents.channels);
  return shape;
}

kernel::Coding coding_of(const TensorSpec& spec) {
  kernel::Coding coding{.element = static_cast<kernel::Element>(spec.element)};
  if (!spec.quantisation || !is_integer(spec.element)) return coding;
  const auto [scale, zero_point] = *spec.quantisation;
  if (!(scale >= std::numeric_limits<float>::min() && scale <= std::numeric_limits<float>::max())) {
    refuse(spec, fmt::format("has a scale of {}, which must be above 0 and fit a float", scale));
  }
  if (!std::in_range<int>(zero_point)) {
    refuse(spec, fmt::format("has a zero point of {}, which must fit 32 bits", zero_point));
  }
  coding.scale = static_cast<float>(scale);
  coding.zero_point = static_cast<int>(zero_point);
  return coding;
}

kernel::TensorView view_of(const TensorSpec& spec, uint8_t* content) {
  const Extents extents = extents_of(spec);
  const auto whole = [](int size) { return TensorAxis{size, size, size, 0}; };
  kernel::TensorView view{.data = content != nullptr ? content + spec.offset : nullptr,
                          .coding = coding_of(spec),
                          .arrangement = spec.layout == TensorLayout::ChannelsFirst
                                             ? kernel::Arrangement::ChannelsFirst
                                             : kernel::Arrangement::ChannelsLast,
                          .depth = whole(extents.depth),
                          .height = whole(extents.height),
                          .width = whole(extents.width),
                          .channels = whole(extents.channels)};
  if (spec.tiling) apply_tiling(spec, view);
  return view;
}

size_t byte_size(const TensorSpec& spec) {
  if (spec.tiling) return static_cast<size_t>(tiled_bytes(view_of(spec)));
  const Extents extents = extents_of(spec);
  return size_of(spec.element) * extents.depth * extents.height * extents.width * extents.channels;
}

size_t byte_size(std::span<const TensorSpec> specs) {
  size_t end = 0;
  for (const TensorSpec& spec : specs) {
    const size_t size = byte_size(spec);
    check_size(spec, static_cast<double>(spec.offset) + static_cast<double>(size));
    end = std::max(end, spec.offset + size);
  }
  return end;
}

size_t pack(std::span<TensorSpec> specs, size_t alignment) {
  size_t end = 0;
  for (TensorSpec& spec : specs) {
    spec.offset = rounded_up(rounded_up(end, alignment), spec.tiling ? 1 : size_of(spec.element));
    end = spec.offset + byte_size(spec);
    check_size(spec, static_cast<double>(end));
  }
  return end;
}

std::string_view element_name(ElementType element) { return kNames[static_cast<size_t>(element)]; }

std::optional<ElementType> parse_element(std::string_view name) {
  std::string lower = lower_case(name);
  if (lower.starts_with("evxx_")) lower.erase(0, 5);
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (lower == kNames[i] || lower == kLongNames[i]) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

std::string describe(const TensorSpec& spec) {
  return fmt::format("{} {}{}", element_name(spec.element), fmt::join(spec.shape, "x"),
                     spec.tiling ? " in tiles" : "");
}

}  // namespace framelane::tensor
