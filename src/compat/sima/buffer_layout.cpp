#include "compat/sima/buffer_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "framelane/diagnostic.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::sima {
namespace {

ElementType element_of(const Properties& values, size_t index) {
  if (!values.has("data_type")) return ElementType::I8;
  const std::string_view name = split_list(values.text("data_type")).at(index);
  if (const auto element = tensor::parse_element(name)) return *element;
  throw Error("E203", fmt::format("'data_type' has '{}', which is no type", name),
              "Use int8, int16, int32, bf16 or fp32.");
}

int64_t whole_at(const Properties& values, const char* name, size_t index, int64_t otherwise) {
  if (!values.has(name)) return otherwise;
  const double number = values.numbers(name).at(index);
  return std::get<int64_t>(PropertySpec{.name = name, .type = PropertyType::Int}.coerce(number));
}

bool has_tile_size(const Properties& values) {
  return values.has("slice_width") && values.has("slice_height") && values.has("slice_channels");
}

Tiling tiling_of(const Properties& values, size_t index, int depth) {
  const auto size = [&](const char* name, int otherwise) {
    return static_cast<int>(whole_at(values, name, index, otherwise));
  };
  const auto alignment = values.has("byte_align") ? values.integer("byte_align") : 1;
  const bool pads = !values.has("align_c16") || values.flag("align_c16");
  return {.depth = size("slice_depth", depth),
          .height = size("slice_height", 1),
          .width = size("slice_width", 1),
          .channels = size("slice_channels", 1),
          .alignment = alignment == 1 ? kTileAlignment : static_cast<int>(alignment),
          .pads_channels = pads,
          .channel_blocks = values.has("cblock") ? values.flag("cblock") : pads};
}

}  // namespace

size_t tensor_count(const Properties& values) {
  size_t count = values.has("data_type") ? split_list(values.text("data_type")).size() : 0;
  for (const auto& [name, value] : values.values()) {
    if (const auto* list = std::get_if<std::vector<double>>(&value)) {
      count = std::max(count, list->size());
    }
  }
  return count;
}

Properties for_each_tensor(Properties values, size_t count) {
  const Properties given = values;
  for (const auto& [name, value] : given.values()) {
    const auto* numbers = std::get_if<std::vector<double>>(&value);
    if (numbers == nullptr) continue;
    if (name.starts_with("dq_") && numbers->size() > 1 && numbers->size() < count) {
      throw Error("E582",
                  fmt::format("'{}' has {} values for {} tensors", name, numbers->size(), count),
                  "Give one for each tensor, or one for all.");
    }
    std::vector<double> list = *numbers;
    if (!list.empty()) list.resize(count, numbers->front());
    values.set(name, list.empty() ? Value() : list);
  }
  if (given.has("data_type")) {
    std::vector<std::string_view> types = split_list(given.text("data_type"));
    if (!types.empty()) types.resize(count, std::string_view(types.front()));
    values.set("data_type", types.empty() ? Value() : fmt::to_string(fmt::join(types, ",")));
  }
  return values;
}

std::vector<TensorSpec> described_tensors(const Properties& given) {
  std::vector<TensorSpec> tensors(tensor_count(given));
  const Properties values = for_each_tensor(given, tensors.size());
  for (size_t index = 0; index < tensors.size(); ++index) {
    const auto size = [&](const char* name, int otherwise) {
      return static_cast<int>(whole_at(values, name, index, otherwise));
    };
    const tensor::Extents extents{size("input_depth", 1), size("input_height", -1),
                                  size("input_width", -1), size("input_channels", -1)};
    TensorSpec& spec = tensors[index];
    spec.element = element_of(values, index);
    spec.layout = TensorLayout::ChannelsLast;
    spec.shape = tensor::shape_of(extents, spec.layout);
    if (tensor::is_integer(spec.element) && values.has("dq_scale") && values.has("dq_zp")) {
      spec.quantisation = {values.numbers("dq_scale")[index], whole_at(values, "dq_zp", index, 0)};
    }
    if (values.flag("tiled") && has_tile_size(values)) {
      spec.tiling = tiling_of(values, index, extents.depth);
    }
  }
  return tensors;
}

bool settles_sizes(const Properties& values) {
  return values.has("input_width") && values.has("input_height") && values.has("input_channels") &&
         (!values.flag("tiled") || has_tile_size(values));
}

}  // namespace framelane::sima
