#include "modules/tensor/stages/route.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "modules/tensor/stages/keys.h"

namespace framelane::tensor {
namespace {

constexpr std::array<std::string_view, 5> kStageNames{"Quantize", "Dequantize", "Tessellate",
                                                      "Detessellate", "Slice"};
constexpr std::array kShapeKeys{"input_depth", "input_height", "input_width", "input_channels"};

[[noreturn]] void throw_missing(StageKind stage, std::string_view key, const TensorSpec& tensor) {
  throw Error("E205",
              fmt::format("{} needs '{}', which the tensor ({}) does not carry", to_string(stage),
                          key, describe(tensor)),
              fmt::format("Set '{}'.", key));
}

/// Plain leaves it as it is.
void set_layout(TensorSpec& spec, TensorLayout layout) {
  if (layout == TensorLayout::Plain || layout == spec.layout) return;
  spec.shape = shape_of(extents_of(spec), layout);
  spec.layout = layout;
}

void quantise(const TensorKeys& keys, Pass& pass) {
  const TensorSpec& tensor = pass.output;
  const ElementType element = keys.element("dtype", ElementType::I8);
  const auto quantisation = brings_scale(tensor) ? tensor.quantisation : keys.quantisation("q_");
  if (is_integer(element) && !quantisation) throw_missing(StageKind::Quantize, "q_scale", tensor);
  pass.recode(element, quantisation, keys.rounding());
}

void dequantise(const TensorKeys& keys, Pass& pass) {
  TensorSpec& tensor = pass.output;
  if (is_integer(tensor.element) && !tensor.quantisation) {
    tensor.quantisation = keys.quantisation("dq_");
    if (!tensor.quantisation) throw_missing(StageKind::Dequantize, "dq_scale", tensor);
  }
  pass.recode(keys.element("dtype", ElementType::F32), std::nullopt);
}

void resize(TensorSpec& spec, const Extents& size) {
  if (spec.layout != TensorLayout::Plain || size.depth != extents_of(spec).depth) {
    spec.shape = shape_of(size, spec.layout);
    return;
  }
  auto axis = spec.shape.rbegin();
  for (const int extent : {size.channels, size.width, size.height}) {
    if (axis != spec.shape.rend()) *axis++ = extent;
  }
}

void slice(const TensorKeys& keys, Pass& pass) {
  const Extents whole = extents_of(pass.output);
  const Extents start = keys.extents("start_", {0, 0, 0, 0});
  const Extents rest{whole.depth - start.depth, whole.height - start.height,
                     whole.width - start.width, whole.channels - start.channels};
  const Extents size = keys.extents("output_", rest);
  for (const auto axis : {&Extents::depth, &Extents::height, &Extents::width, &Extents::channels}) {
    if (size.*axis >= 1 && size.*axis <= rest.*axis) continue;
    const auto text = [](const Extents& e) {
      return fmt::format("{}x{}x{}x{}", e.depth, e.height, e.width, e.channels);
    };
    throw Error(
        "E503",
        fmt::format("a slice of {} from {} is not within the tensor's {}", text(size), text(start),
                    text(whole)),
        "Correct the start_ and output_ keys. The axes are depth, height, width, channels.");
  }
  if (size != whole) resize(pass.output, size);
  pass.origin = {pass.origin.z + start.depth, pass.origin.y + start.height,
                 pass.origin.x + start.width, pass.origin.c + start.channels};
}

/// Says that a tensor whose axes had no meaning so far is NCHW.
void take_as_planes(Pass& pass) {
  if (pass.output.layout != TensorLayout::Plain) return;
  if (pass.input.shape.size() != 4 || pass.input.shape[0] != 1 || pass.input.tiling ||
      pass.output.tiling) {
    throw Error("E206",
                fmt::format("'input_layout' is nchw, which {} cannot be", describe(pass.output)),
                "It suits dense tensors of four axes, before any tiling.");
  }
  pass.input.layout = pass.output.layout = TensorLayout::ChannelsFirst;
  pass.origin = {.y = pass.origin.x, .x = pass.origin.c, .c = pass.origin.y};
}

void apply(StageKind kind, const TensorKeys& keys, Pass& pass) {
  if (keys.layout("input_layout") == TensorLayout::ChannelsFirst) take_as_planes(pass);
  if (kind == StageKind::Quantize) return quantise(keys, pass);
  if (kind == StageKind::Tessellate) return pass.tile(keys.tiling(extents_of(pass.output)));
  if (kind == StageKind::Dequantize) dequantise(keys, pass);
  if (kind == StageKind::Slice) slice(keys, pass);
  pass.output.tiling.reset();
  set_layout(pass.output, keys.layout());
}

}  // namespace

std::string_view to_string(StageKind kind) { return kStageNames[static_cast<size_t>(kind)]; }

std::vector<Stage> followers_of(const StepSetup& setup) {
  std::vector<Stage> stages;
  for (const FusedModule& module : setup.followers) {
    const auto* name = std::ranges::find(kStageNames, module.type);
    if (name == kStageNames.end()) throw std::logic_error(module.type + " is no tensor stage");
    stages.push_back({static_cast<StageKind>(name - kStageNames.begin()), module.properties});
  }
  return stages;
}

void Pass::recode(ElementType element, const std::optional<Quantisation>& quantisation,
                  kernel::Rounding rounding) {
  const TensorSpec before = output;
  output.element = element;
  output.quantisation = is_integer(element) ? quantisation : std::nullopt;
  const bool is_same = element == before.element &&
                       (!is_integer(element) || output.quantisation == before.quantisation);
  if (is_same) return;
  recodings.push_back({coding_of(before), coding_of(output)});
  recodings.back().to.rounding = rounding;
}

void Pass::tile(const Tiling& tiling) {
  if (output.layout == TensorLayout::ChannelsFirst) set_layout(output, TensorLayout::ChannelsLast);
  output.tiling = tiling;
}

kernel::PassHeader Pass::header(uint8_t* from, uint8_t* to) const {
  const Extents size = extents_of(output);
  return {
      .from = view_of(input, from),
      .to = view_of(output, to),
      .origin = origin,
      .recoding_count = static_cast<int>(recodings.size()),
      .element_count = static_cast<unsigned>(size.depth * size.height * size.width * size.channels),
      .gap = gap};
}

bool Route::keeps(const TensorSet& inputs) const {
  return inputs == *outputs &&
         std::ranges::all_of(passes, [](const Pass& pass) { return pass.recodings.empty(); });
}

bool brings_scale(const TensorSpec& spec) {
  return !is_integer(spec.element) && spec.quantisation.value_or(Quantisation{}) != Quantisation{};
}

bool is_plain_bytes(std::span<const TensorSpec> tensors) {
  return tensors.size() == 1 && tensors[0].element == ElementType::U8 &&
         tensors[0].shape.size() == 1 && !tensors[0].tiling && !tensors[0].quantisation;
}

bool describes_shapes(const Properties& properties) {
  return std::ranges::any_of(kShapeKeys, [&](const char* key) { return properties.has(key); });
}

std::vector<TensorSpec> described_inputs(const Stage& stage, size_t size) {
  const bool has_shapes = describes_shapes(stage.properties);
  size_t count = 1;
  for (const char* key : kShapeKeys) count = std::max(count, list_size(stage.properties, key));
  std::vector<TensorSpec> tensors(std::min(count, kMostTensors));
  for (size_t i = 0; i < tensors.size(); ++i) {
    const TensorKeys keys(stage.properties, i, tensors.size());
    TensorSpec& spec = tensors[i];
    spec.element = keys.element(
        "input_dtype", stage.kind == StageKind::Quantize ? ElementType::F32 : ElementType::I8);
    if (has_shapes) {
      const bool is_planar = keys.layout("input_layout") == TensorLayout::ChannelsFirst &&
                             stage.kind != StageKind::Detessellate;
      spec.layout = is_planar ? TensorLayout::ChannelsFirst : TensorLayout::ChannelsLast;
      spec.shape = shape_of(keys.extents("input_", {}), spec.layout);
      if (stage.kind == StageKind::Detessellate) spec.tiling = keys.tiling(extents_of(spec));
    } else if (stage.kind == StageKind::Detessellate) {
      throw_missing(stage.kind, "input_width",
                    {.element = ElementType::U8, .shape = {int64_t(size)}});
    } else {
      const size_t bytes = size_of(spec.element);
      spec.shape = {1, static_cast<int64_t>((size + bytes - 1) / bytes)};
    }
  }
  if (const size_t needed = pack(tensors); needed > size) {
    throw Error("E501",
                fmt::format("{} bytes arrive, but the tensors that {} is told of need {}", size,
                            to_string(stage.kind), needed),
                "Check the input_ keys, and the tiling.");
  }
  return tensors;
}

Route finish_route(std::vector<Pass> passes, std::span<const Stage> stages) {
  if (passes.size() > kMostTensors) {
    throw Error("E500", fmt::format("a frame has {} tensors; the limit is {}", passes.size(),
                                    kMostTensors));
  }
  TensorSet outputs;
  for (size_t i = 0; i < passes.size(); ++i) {
    Pass& pass = passes[i];
    // With a batch axis, no stage's result can be taken for plain bytes.
    if (pass.output.shape.size() == 1) pass.output.shape.insert(pass.output.shape.begin(), 1);
    for (const Stage& stage : stages) apply(stage.kind, {stage.properties, i, passes.size()}, pass);
    outputs.tensors.push_back(pass.output);
  }
  pack(outputs.tensors);
  size_t end = 0;
  for (size_t i = 0; i < passes.size(); ++i) {
    const TensorSpec& output = passes[i].output = outputs.tensors[i];
    passes[i].gap = static_cast<int>(output.offset - end);
    end = output.offset + byte_size(output);
  }
  TensorFormat format = content_format(outputs);
  return {std::move(passes), std::make_shared<TensorSet>(std::move(outputs)), std::move(format)};
}

Route plan_route(std::vector<TensorSpec> arriving, std::span<const Stage> stages) {
  if (is_plain_bytes(arriving) && arriving[0].offset == 0) {
    arriving = described_inputs(stages.front(), byte_size(arriving[0]));
  }
  return finish_route({arriving.begin(), arriving.end()}, stages);
}

}  // namespace framelane::tensor
