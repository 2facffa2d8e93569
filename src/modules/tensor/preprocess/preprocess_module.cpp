#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "framelane/module.h"
#include "modules/tensor/parts/recent.h"
#include "modules/tensor/preprocess/cpu_preprocess.h"
#include "modules/tensor/stages/evidence.h"
#include "modules/tensor/stages/keys.h"

namespace framelane::tensor {
namespace {

constexpr int kLongestSide = 16384;

class CpuPreprocessStep final : public Step {
 public:
  explicit CpuPreprocessStep(const StepSetup& setup)
      : preparation_(setup.properties, followers_of(setup)),
        preprocess_(std::make_unique<CpuPreprocess>(preparation_)) {}

  void process(Frame frame, StepContext& context) override {
    const ImageView picture = frame->payload.image();
    const auto fitting =
        fittings_.get(picture.format, [&] { return preparation_.fit(picture.format); });
    Payload content = context.allocate(preparation_.route().format, MemoryType::Host);
    preprocess_->run(picture, *fitting, content.planes[0].data);
    context.emit(preparation_.result(frame, std::move(content), *fitting));
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    preparation_.reconfigure(properties);
    preprocess_ = std::make_unique<CpuPreprocess>(preparation_);
  }

 private:
  Preparation preparation_;
  std::unique_ptr<const CpuPreprocess> preprocess_;
  Recent<ImageFormat, Fitting> fittings_;
};

/// Plain if the tensor is no picture.
TensorLayout picture_layout(const TensorSpec& spec) {
  if (spec.shape.size() != 4) return TensorLayout::Plain;
  const auto are_channels = [](int64_t extent) { return extent == 1 || extent == 3; };
  if (spec.layout != TensorLayout::Plain) {
    const int64_t channels = spec.shape[spec.layout == TensorLayout::ChannelsFirst ? 1 : 3];
    return channels < 0 || are_channels(channels) ? spec.layout : TensorLayout::Plain;
  }
  if (are_channels(spec.shape[1])) return TensorLayout::ChannelsFirst;
  return are_channels(spec.shape[3]) ? TensorLayout::ChannelsLast : TensorLayout::Plain;
}

void derive_from_model(Derivation& derivation) {
  const TensorSpec& wanted = derivation.wanted.front();
  const TensorLayout layout = picture_layout(wanted);
  if (layout == TensorLayout::Plain) {
    if (!derivation.is_wanted_next) return;
    throw Error("E504",
                fmt::format("the next module takes {}, which is no picture of 1 or 3 channels",
                            describe(wanted)),
                "Use a model whose first input is NCHW or NHWC, or feed it from TensorReader.");
  }
  const bool is_planar = layout == TensorLayout::ChannelsFirst;
  const int64_t height = wanted.shape[is_planar ? 2 : 1];
  const int64_t width = wanted.shape[is_planar ? 3 : 2];
  const int64_t channels = wanted.shape[is_planar ? 1 : 3];
  if (height >= 0) derivation.infer("height", height, kFromModel);
  if (width >= 0) derivation.infer("width", width, kFromModel);
  if (channels == 1) derivation.infer("color", "gray", kFromModel);
  if (channels == 3 && derivation.properties().text("color") == "gray") {
    derivation.infer("color", "rgb", kFromModel);
  }
  if (!derivation.is_wanted_next) {
    return derivation.suggest("layout", layout_name(layout), kFromModel);
  }
  derivation.infer("layout", layout_name(layout), kFromModel);
  derivation.infer("dtype", std::string(element_name(wanted.element)), kFromModel);
  Evidence model(derivation, {wanted}, kFromModel);
  model.quantisation("q_");
  model.tiling();
}

/// The fewest different values that any channel's 256 levels end as.
size_t surviving_levels(const Preparation& preparation) {
  const Pass& pass = preparation.pass();
  size_t fewest = 256;
  for (int c = 0; c < extents_of(pass.output).channels; ++c) {
    std::set<kernel::Bits> values;
    for (int level = 0; level < 256; ++level) {
      values.insert(
          kernel::recode(preparation.normalisation().fp32_of(static_cast<float>(level), c),
                         pass.recodings.data(), static_cast<int>(pass.recodings.size())));
    }
    fewest = std::min(fewest, values.size());
  }
  return fewest;
}

/// Catches numbers that are meant for levels of 0 to 255 and applied to 0 to 1, or the reverse.
void check_range(Derivation& derivation, const Preparation& preparation) {
  constexpr size_t kFewestLevels = 16;
  const double white = 255 * derivation.properties().number("scale");
  const double mean = std::ranges::max(derivation.properties().numbers("mean"));
  std::string message;
  if (white > 0 && mean > 2 * white) {
    message = fmt::format("'mean' has {:g}, but 'scale' takes white to only {:g}", mean, white);
  } else if (const size_t levels = surviving_levels(preparation); levels < kFewestLevels) {
    message = fmt::format("the tensor keeps only {} of a picture's 256 levels", levels);
  } else {
    return;
  }
  derivation.issues.push_back(
      {.severity = Severity::Warning,
       .code = "W506",
       .message = std::move(message),
       .fix = "Check 'scale': 1 gives 0 to 255, and 1/255 gives 0 to 1, before 'mean', 'stddev' "
              "and 'q_scale' apply."});
}

void derive(Derivation& derivation) {
  const Properties& properties = derivation.properties();
  if (!derivation.wanted.empty()) derive_from_model(derivation);
  derivation.require("width");
  derivation.require("height");
  if (asks_for_tiles(properties)) derivation.infer("layout", "nhwc", "the tiling");
  derivation.suggest("layout", "nchw", kFromDefault);
  const bool is_quantised = properties.has("q_scale") || properties.has("q_zp");
  derivation.suggest("dtype", is_quantised ? "int8" : "fp32", kFromDefault);
  const ElementType element = *parse_element(properties.text("dtype"));
  // Levels do not fit int8 as they are.
  if (element == ElementType::I8 && !is_quantised && !properties.has("scale")) {
    derivation.require("q_scale");
  }
  derivation.suggest("scale", is_integer(element) && !properties.has("q_scale") ? 1 : 1 / 255.0,
                     kFromDefault);

  derivation.contract.inputs.clear();
  const Preparation preparation(properties);
  check_range(derivation, preparation);
  derivation.contract.outputs = preparation.route().outputs->tensors;
  derivation.contract.notes.set("input_width", properties.integer("width"));
  derivation.contract.notes.set("input_height", properties.integer("height"));
}

PropertySpec side_key(const std::string& name) {
  return {.name = name,
          .type = PropertyType::Int,
          .key_class = KeyClass::Derived,
          .min = 1,
          .max = kLongestSide,
          .help = fmt::format("The tensor's {}, unless the model fixes it.", name)};
}

Keys picture_keys() {
  return {side_key("width"),
          side_key("height"),
          {.name = "fit",
           .type = PropertyType::Choice,
           .default_value = "letterbox",
           .choices = {"letterbox", "top_left", "stretch"},
           .choice_aliases = {{"center", "letterbox"},
                              {"centre", "letterbox"},
                              {"top-left", "top_left"}},
           .help = "letterbox keeps the aspect and centres the picture between bars. top_left puts "
                   "the bars at the right or the bottom."},
          {.name = "fill",
           .type = PropertyType::Numbers,
           .default_value = std::vector{114.0},
           .min = 0,
           .max = 255,
           .help = "The level of the bars, for all channels or for each."},
          {.name = "filter",
           .type = PropertyType::Choice,
           .default_value = "bilinear",
           .choices = {"bilinear", "nearest", "bicubic", "area", "lanczos"},
           .choice_aliases = {{"linear", "bilinear"},
                              {"cubic", "bicubic"},
                              {"interarea", "area"},
                              {"nearest_neighbour", "nearest"}},
           .help = "How the picture is resized."},
          {.name = "antialias",
           .type = PropertyType::Bool,
           .default_value = true,
           .help = "Widens the filter when shrinking, as Pillow does. OpenCV does not."},
          {.name = "color",
           .type = PropertyType::Choice,
           .default_value = "rgb",
           .choices = {"rgb", "bgr", "gray"},
           .choice_aliases = {{"grey", "gray"}},
           .help = "The tensor's channels."},
          {.name = "attach_picture",
           .type = PropertyType::Bool,
           .default_value = true,
           .help = "Whether the picture travels on with the tensor, as Draw needs."}};
}

Keys number_keys() {
  using enum ElementType;
  return {{.name = "scale",
           .type = PropertyType::Float,
           .key_class = KeyClass::Derived,
           .help = "A level from 0 to 255 becomes (level * scale - mean) / stddev. Left out, it is "
                   "1/255, or 1 for an integer type with no q_scale."},
          {.name = "scaleFactor",
           .type = PropertyType::Float,
           .key_class = KeyClass::Runtime,
           .min = 0,
           .help = "Multiplies scale."},
          {.name = "mean",
           .type = PropertyType::Numbers,
           .default_value = std::vector{0.0},
           .help = "For all channels, or for each in the tensor's order."},
          {.name = "stddev",
           .type = PropertyType::Numbers,
           .default_value = std::vector{1.0},
           .help = "For all channels, or for each in the tensor's order."},
          layout_key("Left out, it is the model's, or else nchw. Tiles are always nhwc."),
          element_key({F32, F16, BF16, F64, I8, U8, I16, I32, I64},
                      "Left out, it is the model's; or else fp32, or int8 with a q_scale."),
          rounding_key()};
}

ModuleSchema preprocess_schema() {
  ModuleSchema schema{
      .name = "Preprocess",
      .help = "Turns pictures into a network's input: resizes, pads, converts and normalises.",
      .tags = {"function:convert", "backend:auto", "media:tensor", "format:raw"},
      .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Image}}},
               .outputs = {{.name = "output",
                            .kinds = {FrameKind::Tensor},
                            .attachments = {std::string(kPictureAttachment)}}}},
      .properties = picture_keys() + number_keys() + quantisation_keys("q_") + tiling_keys(),
      .cost = {.cpu = 900, .cuda = 15},
      .derive = derive,
      .has_cuda = true,
      .fusion_group = kFusionGroup,
      .shares_graph = [](const Properties&) { return true; }};
  schema.configure = [keys = schema.properties](const Properties& properties, Pins& pins) {
    check_lists(keys, properties);
    if (!properties.flag("attach_picture")) pins.outputs[0].attachments.clear();
  };
  schema.create = [](const StepSetup& setup) {
    return make_stages(std::make_unique<CpuPreprocessStep>(setup));
  };
  return schema;
}

const Registration kPreprocess([](Registry& registry) { registry.add(preprocess_schema()); });

}  // namespace
}  // namespace framelane::tensor
