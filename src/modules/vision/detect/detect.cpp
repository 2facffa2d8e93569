// Detect: Preprocess, Infer and BoxDecode, set up for the family that the model's outputs show.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "framelane/module.h"
#include "modules/tensor/parts/specs.h"
#include "modules/vision/decode/families.h"
#include "modules/vision/decode/values.h"

namespace framelane::vision {
namespace {

/// At which a model with open sizes is looked at, before its family's size is known.
constexpr int64_t kTrialSide = 640;

/// Unset, it is left to the family or to the part.
PropertySpec optional(std::string name, PropertyType type, std::string help,
                      std::vector<std::string> choices = {}) {
  return {.name = std::move(name),
          .type = type,
          .key_class = KeyClass::Derived,
          .choices = std::move(choices),
          .help = std::move(help)};
}

PropertySpec side(std::string name) {
  PropertySpec spec =
      optional(name, PropertyType::Int,
               fmt::format("The input's {}, if the model leaves it open. Unset, it is the other "
                           "side, or else the family's usual size.",
                           name));
  spec.min = 1;
  spec.max = kMaxImageSide;
  return spec;
}

std::vector<PropertySpec> preprocess_properties() {
  return {side("width"),
          side("height"),
          optional("color", PropertyType::Choice, "The order of the input's channels.",
                   {"rgb", "bgr", "gray"}),
          optional("fit", PropertyType::Choice, "Where the picture goes in the input.",
                   {"letterbox", "top_left", "stretch"}),
          optional("filter", PropertyType::Choice, "How the picture is resized.",
                   {"bilinear", "nearest", "bicubic", "area", "lanczos"}),
          optional("fill", PropertyType::Int, "The level, from 0 to 255, around the picture."),
          optional("scale", PropertyType::Float, "The input is (pixel * scale - mean) / stddev."),
          {.name = "scaleFactor",
           .type = PropertyType::Float,
           .key_class = KeyClass::Runtime,
           .min = 0,
           .help = "Multiplies scale."},
          optional("mean", PropertyType::Numbers, "One for each channel, or one for all."),
          optional("stddev", PropertyType::Numbers, "One for each channel, or one for all.")};
}

std::vector<PropertySpec> infer_properties() {
  return {{.name = "model", .key_class = KeyClass::Required, .help = "The detector's ONNX file."},
          optional("engine", PropertyType::Choice, "What runs the network.",
                   {"auto", "onnxruntime", "cudnn"}),
          optional("batch", PropertyType::Int, "The most frames that the network takes at once."),
          optional("threads", PropertyType::Int, "For the network, on the CPU.")};
}

/// Preprocess gives the sizes.
std::vector<PropertySpec> decode_properties() {
  std::vector<PropertySpec> specs = decode::box_decode_properties();
  std::erase_if(specs, [](const PropertySpec& spec) {
    return spec.name.starts_with("input_") || spec.name.starts_with("picture_");
  });
  return specs;
}

std::vector<PropertySpec> all_properties() {
  std::vector<PropertySpec> all;
  for (const auto& specs : {infer_properties(), preprocess_properties(), decode_properties()}) {
    all.insert(all.end(), specs.begin(), specs.end());
  }
  return all;
}

/// Those of `specs` that differ from their defaults.
Properties chosen(const Properties& properties, const std::vector<PropertySpec>& specs) {
  Properties picked;
  for (const PropertySpec& spec : specs) {
    const auto found = properties.values().find(spec.name);
    if (found == properties.values().end() || found->second == spec.default_value) continue;
    picked.set(spec.name, found->second);
  }
  return picked;
}

/// A part as the planner will see it.
Derivation rehearse(const CompositePart& part) {
  const ModuleSchema* schema = Registry::shared().find(part.type);
  if (schema == nullptr) throw Error("E101", fmt::format("Detect needs the module {}", part.type));
  Derivation derivation(*schema, schema->complete(part.properties), {});
  if (schema->probe) derivation.facts = schema->probe(derivation.properties());
  return derivation;
}

/// The axes of a network's input that is a picture.
struct PictureInput {
  TensorSpec spec;

  bool is_planar() const { return spec.layout != TensorLayout::ChannelsLast; }
  int64_t channels() const { return spec.shape[is_planar() ? 1 : 3]; }
  int64_t& height() { return spec.shape[is_planar() ? 2 : 1]; }
  int64_t& width() { return spec.shape[is_planar() ? 3 : 2]; }
};

PictureInput picture_input(const Facts& facts, const std::string& model) {
  const std::vector<TensorSpec>& inputs = facts.takes->tensors;
  if (inputs.size() == 1 && inputs[0].shape.size() == 4) {
    PictureInput input{inputs[0]};
    if (input.channels() == 1 || input.channels() == 3) return input;
  }
  throw Error("E558",
              fmt::format("'{}' takes {}, but a detector takes one picture", model,
                          inputs.size() == 1 ? tensor::describe(inputs[0])
                                             : fmt::format("{} tensors", inputs.size())),
              "Use a model whose only input is NCHW or NHWC, with 1 or 3 channels.");
}

/// Gives the axes that the model leaves open a size.
PictureInput sized(PictureInput input, const Properties& properties, int64_t usual_side) {
  const auto side = [&](const char* own, const char* other) {
    return properties.has(own)     ? properties.integer(own)
           : properties.has(other) ? properties.integer(other)
                                   : usual_side;
  };
  if (input.width() < 0) input.width() = side("width", "height");
  if (input.height() < 0) input.height() = side("height", "width");
  return input;
}

const decode::Family& family_of(PictureInput input, Derivation network,
                                const CompositePart& decoder) {
  network.contract.inputs = {input.spec};
  Registry::shared().find("Infer")->derive(network);
  Derivation decoding = rehearse(decoder);
  decoding.contract = {.inputs = network.contract.outputs, .notes = network.contract.notes};
  decoding.contract.notes.set("input_width", input.width());
  decoding.contract.notes.set("input_height", input.height());
  decode::derive_values(decoding);
  return decode::family_named(decoding.properties().text("family"));
}

CompositePart preprocess_part(const Properties& properties, PictureInput input,
                              const decode::Family& family) {
  CompositePart part{"preprocess",
                     "Preprocess",
                     chosen(properties, preprocess_properties()),
                     {},
                     fmt::format("the {} family", family.name)};
  const auto fall_back = [&](const char* name, Value value) {
    if (!part.properties.has(name)) part.fallbacks.set(name, std::move(value));
  };
  PictureInput closed = sized(input, properties, family.side);
  if (input.width() < 0) fall_back("width", closed.width());
  if (input.height() < 0) fall_back("height", closed.height());
  if (input.channels() == 3) fall_back("color", std::string(family.color));
  fall_back("fit", std::string(family.fit));
  fall_back("filter", std::string(family.filter));
  fall_back("fill", int64_t{family.fill});
  // A model that takes bytes scales them itself, unless they are its usual range, quantised.
  const bool takes_bytes = input.spec.element == ElementType::U8 && !input.spec.quantisation;
  fall_back("scale", takes_bytes ? 1 : family.scale);
  if (takes_bytes) return part;
  const bool is_bgr = (properties.has("color") ? properties.text("color") : family.color) == "bgr";
  const auto for_channels = [&](std::span<const double> rgb) -> std::vector<double> {
    if (input.channels() == 1) return {std::reduce(rgb.begin(), rgb.end()) / std::ssize(rgb)};
    if (is_bgr) return {rgb.rbegin(), rgb.rend()};
    return {rgb.begin(), rgb.end()};
  };
  if (!family.mean.empty()) fall_back("mean", for_channels(family.mean));
  if (!family.stddev.empty()) fall_back("stddev", for_channels(family.stddev));
  return part;
}

std::vector<CompositePart> expand(const Properties& properties, const Facts& /*facts*/) {
  const CompositePart infer{"infer", "Infer", chosen(properties, infer_properties())};
  const CompositePart decoder{"decode", "BoxDecode", chosen(properties, decode_properties())};
  const Derivation network = rehearse(infer);
  const PictureInput input = picture_input(network.facts, properties.text("model"));
  const decode::Family& family = family_of(sized(input, properties, kTrialSide), network, decoder);
  return {preprocess_part(properties, input, family), infer, decoder};
}

const Registration kDetect([](Registry& registry) {
  registry.add(
      {.name = "Detect",
       .category = Category::Analytics,
       .help = "Finds objects, people's poses or faces with an ONNX model. It works the model's "
               "family out, and prepares the picture as that family needs.",
       .tags = {"function:detect", "backend:auto", "media:image"},
       .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Image}}},
                .outputs = {{.name = "output", .kinds = {FrameKind::Records, FrameKind::Tensor}}}},
       .properties = all_properties(),
       .configure = decode::choose_output_kind,
       .expand = expand});
});

}  // namespace
}  // namespace framelane::vision
