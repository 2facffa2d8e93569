// Quantize, Dequantize, Tessellate, Detessellate and Slice, and the composites of two of them.
#include <algorithm>

#include "core/text.h"
#include "framelane/module.h"
#include "modules/tensor/stages/cpu_blocks.h"
#include "modules/tensor/stages/evidence.h"
#include "modules/tensor/stages/keys.h"
#include "modules/tensor/stages/stage_run.h"

namespace framelane::tensor {
namespace {

using enum StageKind;

class CpuStageStep final : public Step {
 public:
  CpuStageStep(StageKind kind, const StepSetup& setup) : run_(kind, setup) {}

  void process(Frame frame, StepContext& context) override {
    const std::shared_ptr<const Route> route = run_.route_for(*frame);
    if (!route) return context.emit(std::move(frame));
    Payload content = context.allocate(route->format, MemoryType::Host);
    for (const Pass& pass : route->passes) {
      run_on_cpu(pass, frame->payload.planes[0].data, content.planes[0].data);
    }
    context.emit(make_tensor_frame(frame, std::move(content), route->outputs));
  }

 private:
  StageRun run_;
};

Keys input_keys() {
  return axis_keys("input_", 1, "When plain bytes arrive, the {} of each tensor that they hold.") +
         Keys{{.name = "input_dtype",
               .key_class = KeyClass::Derived,
               .help = "When plain bytes arrive, the type of each tensor, such as int8,int32. Left "
                       "out, it is int8, or fp32 for quantising."},
              layout_key("Of tensors that do not say, such as a network's outputs. Left out, the "
                         "last axis is taken for the channels.",
                         "input_layout")};
}

Keys own_keys(StageKind kind) {
  const PropertySpec layout =
      layout_key("The result's. Left out, it is the next model's, or else the input's.");
  switch (kind) {
    case Quantize:
      return Keys{{.name = "dtype",
                   .key_class = KeyClass::Derived,
                   .help = "The type of each result, such as int8,int32. A float type takes no "
                           "scale. Left out, it is the next model's, or else int8."}} +
             quantisation_keys("q_") + Keys{rounding_key()};
    case Dequantize:
      return Keys{element_key({ElementType::F32, ElementType::F16, ElementType::BF16},
                              "The result's. Left out, it is the next model's, or else fp32.")} +
             quantisation_keys("dq_") + Keys{layout};
    case Tessellate:
      return tiling_keys();
    case Detessellate:
      return tiling_keys() + Keys{layout};
    case Slice:
      break;
  }
  return axis_keys("start_", 0, "For each tensor, where the slice starts in {}. Left out, at 0.") +
         axis_keys("output_", 1, "For each tensor, the slice's {}. Left out, it is the rest.");
}

bool has_open_axis(const TensorSpec& spec) {
  return std::ranges::any_of(spec.shape, [](int64_t extent) { return extent < 0; });
}

void check_tiles_arrive(Derivation& derivation) {
  const auto is_tiled = [](const TensorSpec& spec) { return spec.tiling.has_value(); };
  if (!asks_for_tiles(derivation.properties()) ||
      std::ranges::any_of(derivation.contract.inputs, is_tiled))
    return;
  derivation.issues.push_back({.severity = Severity::Warning,
                               .code = "W507",
                               .message = "the tensors that arrive say that they are dense, so the "
                                          "tile's properties have no effect",
                               .fix = "To undo a file's tiles, read it without 'dtype' and "
                                      "'shape', and give the input_ properties here."});
}

/// Leaves the contract with the tensors that the stage works on, or none if those are unknown.
void derive_inputs(StageKind kind, Derivation& derivation) {
  std::vector<TensorSpec>& inputs = derivation.contract.inputs;
  const Properties& properties = derivation.properties();
  if (std::ranges::any_of(inputs, has_open_axis)) inputs.clear();
  const bool is_bytes = is_plain_bytes(inputs);
  if (!inputs.empty() && !is_bytes) {
    Evidence upstream(derivation, inputs, kFromUpstream);
    if (describes_shapes(properties)) upstream.extents("input_");
    if (properties.has("input_dtype")) upstream.elements("input_dtype");
    if (properties.has("input_layout")) upstream.layout("input_layout");
    if (kind == Detessellate) {
      check_tiles_arrive(derivation);
      upstream.tiling();
    }
    return;
  }
  if (describes_shapes(properties) || (is_bytes && kind == Detessellate)) {
    for (const char* key : {"input_height", "input_width", "input_channels"}) {
      derivation.require(key);
    }
  } else if (!is_bytes) {
    return;
  }
  inputs = described_inputs({kind, properties}, is_bytes ? byte_size(inputs[0]) : kMostBytes);
}

void derive_from_model(StageKind kind, Derivation& derivation) {
  const std::vector<TensorSpec>& wanted = derivation.wanted;
  const size_t count = derivation.contract.inputs.size();
  if (wanted.empty() || (count != 0 && count != wanted.size())) return;
  // An ONNX model's inputs have neither a scale nor tiles.
  const bool is_coded = std::ranges::any_of(
      wanted, [](const TensorSpec& spec) { return spec.quantisation || spec.tiling; });
  Evidence model(derivation, wanted, is_coded ? kFromNextStage : kFromModel,
                 derivation.is_wanted_next);
  if (kind == Quantize && (derivation.is_wanted_next || is_coded)) {
    model.elements("dtype");
    model.quantisation("q_");
  }
  if (kind == Tessellate) model.tiling();
  if (!derivation.is_wanted_next) return;
  if (kind == Dequantize || kind == Detessellate) model.layout();
  const ElementType element = wanted.front().element;
  if (kind == Dequantize && !is_integer(element) && element != ElementType::F64) {
    derivation.infer("dtype", std::string(element_name(element)), kFromModel);
  }
}

void derive_dequantisation(Derivation& derivation) {
  const std::vector<TensorSpec>& inputs = derivation.contract.inputs;
  for (const TensorSpec& spec : inputs) {
    if (is_integer(spec.element) && !spec.quantisation) derivation.require("dq_scale");
  }
  Evidence(derivation, inputs, kFromUpstream).quantisation("dq_");
  derivation.suggest("dtype", "fp32", kFromDefault);
}

void derive_quantisation(Derivation& derivation) {
  const std::vector<TensorSpec>& inputs = derivation.contract.inputs;
  derivation.suggest("dtype", "int8", kFromDefault);
  if (std::ranges::all_of(inputs, brings_scale)) {
    Evidence(derivation, inputs, kFromUpstream).quantisation("q_");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TensorKeys keys(derivation.properties(), i, inputs.size());
    if (!brings_scale(inputs[i]) && is_integer(keys.element("dtype", ElementType::I8))) {
      derivation.require("q_scale");
    }
  }
}

void derive(StageKind kind, Derivation& derivation) {
  derive_inputs(kind, derivation);
  derive_from_model(kind, derivation);
  if (kind == Quantize) derive_quantisation(derivation);
  if (kind == Dequantize) derive_dequantisation(derivation);
  Contract& contract = derivation.contract;
  if (contract.inputs.empty()) return;
  const Stage stage{kind, derivation.properties()};
  contract.outputs = plan_route(contract.inputs, {&stage, 1}).outputs->tensors;
}

ModuleSchema base_schema(std::string name, std::string help, Keys keys) {
  ModuleSchema schema{.name = std::move(name),
                      .help = std::move(help),
                      .tags = {"function:convert", "backend:auto", "media:tensor", "format:raw"},
                      .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Tensor}}},
                               .outputs = {{.name = "output", .kinds = {FrameKind::Tensor}}}},
                      .properties = std::move(keys) + input_keys()};
  schema.configure = [keys = schema.properties](const Properties& properties, Pins& /*pins*/) {
    check_lists(keys, properties);
  };
  return schema;
}

ModuleSchema stage_schema(StageKind kind, std::string help) {
  ModuleSchema schema = base_schema(std::string(to_string(kind)), std::move(help), own_keys(kind));
  schema.cost = {.cpu = 300, .cuda = 5};
  schema.derive = [kind](Derivation& derivation) { derive(kind, derivation); };
  schema.create = [kind](const StepSetup& setup) {
    return make_stages(std::make_unique<CpuStageStep>(kind, setup));
  };
  schema.has_cuda = true;
  schema.fusion_group = kFusionGroup;
  schema.shares_graph = [](const Properties&) { return true; };
  if (kind == Slice) {
    // What a model takes after a slice says nothing of the tensors before it.
    schema.probe = [](const Properties&) { return Facts{.takes = std::make_shared<TensorSet>()}; };
  }
  return schema;
}

CompositePart part_of(StageKind kind, std::string name, const Keys& keys, const Properties& given) {
  CompositePart part{.name = std::move(name), .type = std::string(to_string(kind))};
  for (const PropertySpec& key : keys) {
    // A default is left to the part, so that the plan calls it one.
    if (!given.has(key.name) || given.values().at(key.name) == key.default_value) continue;
    part.properties.set(key.name, given.values().at(key.name));
  }
  return part;
}

ModuleSchema pair_schema(std::string name, StageKind first, StageKind second, std::string help) {
  const Keys last_keys = own_keys(second);
  Keys first_keys = own_keys(first);
  std::erase_if(first_keys, [](const PropertySpec& key) { return key.name == "layout"; });
  ModuleSchema schema = base_schema(std::move(name), std::move(help), first_keys + last_keys);
  schema.expand = [=](const Properties& given, const Facts& /*facts*/) {
    return std::vector{
        part_of(first, lower_case(to_string(first)), first_keys + input_keys(), given),
        part_of(second, lower_case(to_string(second)), last_keys, given)};
  };
  return schema;
}

const Registration kStages([](Registry& registry) {
  registry.add(stage_schema(Quantize, "Turns tensors into integers, by a scale and a zero point."));
  registry.add(stage_schema(Dequantize, "Turns quantised tensors into dense floats."));
  registry.add(stage_schema(Tessellate, "Stores tensors as consecutive tiles."));
  registry.add(stage_schema(Detessellate, "Turns tiled tensors into dense ones."));
  registry.add(stage_schema(Slice, "Cuts a box out of each tensor."));
  registry.add(pair_schema("QuantTess", Quantize, Tessellate, "Quantize, then Tessellate."));
  registry.add(
      pair_schema("DetessDequant", Detessellate, Dequantize, "Detessellate, then Dequantize."));
  registry.add(pair_schema("SliceDequant", Slice, Dequantize, "Slice, then Dequantize."));
});

}  // namespace
}  // namespace framelane::tensor
