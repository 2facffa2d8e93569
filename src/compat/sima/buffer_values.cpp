#include "compat/sima/buffer_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compat/sima/buffer_layout.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::sima {
namespace {

using Tensors = std::vector<TensorSpec>;

constexpr const char* kUpstream = "the stage before";

/// Whether all that is known of what arrives is that it is bytes.
bool is_dump(const Tensors& inputs) {
  if (inputs.size() != 1) return inputs.empty();
  const TensorSpec& only = inputs[0];
  return size_of(only.element) == 1 && only.shape.size() <= 2 && !only.quantisation && !only.tiling;
}

std::string describe(const Tensors& tensors) {
  std::vector<std::string> shapes;
  for (const TensorSpec& spec : tensors) {
    shapes.push_back(fmt::to_string(fmt::join(spec.shape, "x")));
  }
  return fmt::to_string(fmt::join(shapes, ", "));
}

/// A model's outputs, with the layout that makes them the declared tensors where it was unknown.
/// Scales and tiles go by position, so other outputs would give nonsense.
Tensors from_model(const Tensors& outputs, const Tensors& declared) {
  const auto agrees = [](const TensorSpec& output, const TensorSpec& wanted) {
    const auto shape = tensor::shape_of(tensor::extents_of(output), TensorLayout::ChannelsLast);
    return std::ranges::equal(shape, wanted.shape, [](auto a, auto b) { return b < 0 || a == b; });
  };
  for (const TensorLayout layout : {TensorLayout::ChannelsFirst, TensorLayout::ChannelsLast}) {
    Tensors tensors = outputs;
    for (TensorSpec& spec : tensors) {
      if (spec.layout == TensorLayout::Plain && spec.shape.size() >= 4) spec.layout = layout;
    }
    if (declared.empty() || std::ranges::equal(tensors, declared, agrees)) return tensors;
  }
  throw Error("E585",
              fmt::format("the model's outputs are {}, but the config declares {} (channels last)",
                          describe(outputs), describe(declared)),
              "Give the ONNX file that the binary was compiled from, with its outputs cut at the "
              "same layers and in the same order. `Detect` runs a whole model.");
}

/// Infers a list. One that was given in a shorter form, and agrees, is no conflict.
template <class Get>
void infer_list(Derivation& values, const std::string& name, Get get) {
  std::vector<double> list;
  list.reserve(values.contract.inputs.size());
  for (const TensorSpec& spec : values.contract.inputs) list.push_back(get(spec));
  const Properties given = for_each_tensor(values.properties(), list.size());
  const bool agrees = given.has(name) && given.numbers(name) == list;
  values.infer(name, agrees ? values.properties().numbers(name) : list, kUpstream);
}

void infer_shapes(Derivation& values) {
  using tensor::Extents;
  for (const auto& [name, axis] : {std::pair{"input_depth", &Extents::depth},
                                   {"input_height", &Extents::height},
                                   {"input_width", &Extents::width},
                                   {"input_channels", &Extents::channels}}) {
    infer_list(values, name, [axis = axis](auto& spec) { return tensor::extents_of(spec).*axis; });
  }
  const Tensors& inputs = values.contract.inputs;
  const Tensors declared = described_tensors(for_each_tensor(values.properties(), inputs.size()));
  std::vector<std::string_view> types;
  for (const TensorSpec& spec : inputs) types.push_back(tensor::element_name(spec.element));
  const bool agrees =
      values.properties().has("data_type") &&
      std::ranges::equal(inputs, declared, {}, &TensorSpec::element, &TensorSpec::element);
  values.infer(
      "data_type",
      agrees ? values.properties().text("data_type") : fmt::to_string(fmt::join(types, ",")),
      kUpstream);
}

void infer_tiles(Derivation& values) {
  for (const auto& [name, axis] : {std::pair{"slice_depth", &Tiling::depth},
                                   {"slice_height", &Tiling::height},
                                   {"slice_width", &Tiling::width},
                                   {"slice_channels", &Tiling::channels}}) {
    infer_list(values, name, [axis = axis](auto& spec) { return (*spec.tiling).*axis; });
  }
  const Tiling& tiling = *values.contract.inputs[0].tiling;
  const Properties& given = values.properties();
  const bool is_short_for_it = tiling.alignment == kTileAlignment && given.has("byte_align") &&
                               given.integer("byte_align") == 1;
  values.infer("byte_align", int64_t{is_short_for_it ? 1 : tiling.alignment}, kUpstream);
  values.infer("align_c16", tiling.pads_channels, kUpstream);
  values.infer("cblock", tiling.channel_blocks, kUpstream);
}

bool lacks_scale(const TensorSpec& spec) {
  return tensor::is_integer(spec.element) && !spec.quantisation;
}

void require_scales(const Derivation& values, const Tensors& tensors) {
  if (!values.properties().flag("scaled") || std::ranges::none_of(tensors, lacks_scale)) return;
  values.require("dq_scale");
  values.require("dq_zp");
}

Tensors from_upstream(Derivation& values) {
  Tensors tensors = values.contract.inputs;
  infer_shapes(values);
  if (std::ranges::all_of(tensors, [](auto& spec) { return spec.tiling.has_value(); })) {
    infer_tiles(values);
  }
  require_scales(values, tensors);
  if (std::ranges::any_of(tensors, lacks_scale)) {
    const Tensors declared =
        described_tensors(for_each_tensor(values.properties(), tensors.size()));
    for (size_t index = 0; index < tensors.size(); ++index) {
      if (lacks_scale(tensors[index])) tensors[index].quantisation = declared[index].quantisation;
    }
  } else if (std::ranges::any_of(tensors,
                                 [](auto& spec) { return spec.quantisation.has_value(); })) {
    const auto coding = [](const TensorSpec& spec) {
      return spec.quantisation.value_or(Quantisation{});
    };
    infer_list(values, "dq_scale", [&](auto& spec) { return coding(spec).scale; });
    infer_list(values, "dq_zp", [&](auto& spec) { return coding(spec).zero_point; });
  }
  return tensors;
}

Tensors from_properties(const Derivation& values) {
  for (const char* name : {"input_width", "input_height", "input_channels"}) values.require(name);
  if (values.properties().flag("tiled")) {
    for (const char* name : {"slice_width", "slice_height", "slice_channels"}) values.require(name);
  }
  Tensors tensors = described_tensors(values.properties());
  require_scales(values, tensors);
  tensor::pack(tensors);
  for (TensorSpec& spec : tensors) spec.offset += values.properties().integer("offset");
  return tensors;
}

}  // namespace

void derive_buffer(Derivation& values) {
  Contract& contract = values.contract;
  const bool of_model = values.properties().flag("of_model");
  const bool reads_dump = !of_model && is_dump(contract.inputs);
  contract.notes.set(kDumpNote, reads_dump);
  if (reads_dump) {
    contract.inputs = contract.outputs = from_properties(values);
  } else if (of_model) {
    contract.outputs = from_model(contract.inputs, described_tensors(values.properties()));
  } else {
    contract.outputs = from_upstream(values);
  }
}

}  // namespace framelane::sima
