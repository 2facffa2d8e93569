#include <optional>

#include "core/pixel_format_aliases.h"
#include "core/pixel_format_list.h"
#include "modules/image/ops/color.h"
#include "modules/image/ops/cpu/recolor.h"
#include "modules/image/ops/operation.h"
#include "modules/image/ops/tone_map.h"

namespace framelane::ops {
namespace {

constexpr ColorMatrix kMatrices[] = {ColorMatrix::Bt601, ColorMatrix::Bt709, ColorMatrix::Bt2020};
constexpr ColorRange kRanges[] = {ColorRange::Full, ColorRange::Limited};

template <class Enum, size_t kCount>
std::optional<Enum> chosen(const Properties& properties, std::string_view name,
                           const Enum (&values)[kCount]) {
  if (!properties.has(name)) return std::nullopt;
  for (const Enum value : values) {
    if (to_string(value) == properties.text(name)) return value;
  }
  return std::nullopt;
}

/// The formats that the output may have; empty if it keeps the input's.
PixelFormatSet output_formats(const Properties& properties) {
  if (properties.has("format") && properties.has("accept")) {
    throw Error("E206", "Convert has both format and accept", "Keep one of them.");
  }
  const std::string_view key = properties.has("format") ? "format" : "accept";
  return properties.has(key) ? parse_pixel_formats(key, properties.text(key)) : PixelFormatSet{};
}

bool is_yuv(PixelFormat format) { return info(format).model == ColorModel::Yuv; }

/// What players take a video to have when it does not say.
ColorMatrix usual_video_matrix(const ImageFormat& format) {
  return format.width >= 1280 || format.height > 576 ? ColorMatrix::Bt709 : ColorMatrix::Bt601;
}

class Convert final : public ImageOperation {
 public:
  explicit Convert(const Properties& properties)
      : formats_(output_formats(properties)),
        negotiates_(properties.has("accept")),
        matrix_(chosen(properties, "matrix", kMatrices)),
        range_(chosen(properties, "range", kRanges)),
        input_matrix_(chosen(properties, "input_matrix", kMatrices)),
        input_range_(chosen(properties, "input_range", kRanges)),
        tone_map_(properties.text("tone_map")),
        background_(parse_color(properties.text("background"))) {
    if (formats_.empty() && !matrix_ && !range_ && !input_matrix_ && !input_range_ &&
        tone_map_ == "auto") {
      throw Error("E205", "Convert has no format, matrix or range to convert to",
                  "Give one, for example format=rgb.");
    }
  }

  ImageFormat output_format(const ImageFormat& input) const override {
    const PixelFormat pixels =
        formats_.empty() ? input.pixels : nearest_format(input.pixels, formats_);
    ImageFormat output{pixels, input.width, input.height};
    if (pixels == input.pixels) output = input;
    output.transfer = keeps_transfer(pixels) ? input.transfer : ColorTransfer::Sdr;
    if (is_yuv(pixels)) {
      output.matrix = matrix_.value_or(default_matrix(input, output));
      output.range =
          range_.value_or(is_yuv(input.pixels) ? retagged(input).range : ColorRange::Limited);
    }
    return output;
  }

  bool is_identity(const ImageFormat& input) const override {
    return output_format(input) == input && retagged(input) == input;
  }

  bool works_on_layers() const override { return false; }

  void run(const ImageView& input, const ImageView& output) const override {
    const ImageFormat from = retagged(input.format);
    if (maps_tones(from, output.format)) return tone_map({from, input.planes}, background_, output);
    cpu::recolor(input, conversion(from, output.format), with_transfer(background_, from.transfer),
                 output);
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    if (maps_tones(site.input, site.output)) {
      return {tone_map_fragment({retagged(site.input), site.output}, background_)};
    }
    const bool luma_only = info(site.input.pixels).channels == 1 ||
                           (is_yuv(site.input.pixels) && info(site.output.pixels).channels == 1);
    return {mix_fragment(conversion(retagged(site.input), site.output), luma_only ? 1 : 3, site,
                         with_transfer(background_, site.input.transfer))};
  }

 private:
  bool keeps_transfer(PixelFormat output) const {
    if (tone_map_ == "auto") return info(output).bits > 8;
    // Any other picture that kept its tag would be tone-mapped on its way to an image file.
    return tone_map_ == "off" && !formats_.empty() && info(output).bits == 10;
  }

  bool maps_tones(const ImageFormat& input, const ImageFormat& output) const {
    return tone_map_ != "off" && input.transfer != output.transfer;
  }

  ColorMatrix default_matrix(const ImageFormat& input, const ImageFormat& output) const {
    if (maps_tones(input, output)) return ColorMatrix::Bt709;
    if (is_yuv(input.pixels)) return retagged(input).matrix;
    if (output.transfer != ColorTransfer::Sdr) return ColorMatrix::Bt2020;
    return negotiates_ ? usual_video_matrix(input) : ColorMatrix::Bt601;
  }

  ImageFormat retagged(ImageFormat input) const {
    if (!is_yuv(input.pixels)) return input;
    input.matrix = input_matrix_.value_or(input.matrix);
    input.range = input_range_.value_or(input.range);
    return input;
  }

  PixelFormatSet formats_;
  bool negotiates_;
  std::optional<ColorMatrix> matrix_;
  std::optional<ColorRange> range_;
  std::optional<ColorMatrix> input_matrix_;
  std::optional<ColorRange> input_range_;
  std::string tone_map_;
  Color background_;
};

template <class Values>
PropertySpec optional_choice(std::string name, const Values& values, std::string help) {
  PropertySpec spec{.name = std::move(name),
                    .type = PropertyType::Choice,
                    .key_class = KeyClass::Derived,
                    .help = std::move(help)};
  for (const auto value : values) spec.choices.emplace_back(to_string(value));
  return spec;
}

PropertySpec format_property() {
  PropertySpec spec = optional_choice("format", all_pixel_formats().values(),
                                      "The output's pixel format. Left out, it is the input's.");
  for (const auto& [alias, format] : kPixelFormatAliases) {
    spec.choice_aliases.emplace(alias, to_string(format));
  }
  return spec;
}

ModuleSchema convert_schema() {
  ModuleSchema schema =
      operation_schema("Convert", "convert",
                       "Changes the pixel format, colour matrix or range, and maps HDR to SDR.",
                       make_operation<Convert>);
  schema.tags.emplace_back("function:color-convert");
  schema.pins.inputs[0].formats = {};
  schema.properties = {
      format_property(),
      optional_choice("matrix", kMatrices,
                      "Of a YUV output: a YUV input's, or else bt601; bt709 once tone-mapped."),
      optional_choice("range", kRanges, "Of a YUV output: a YUV input's, or else limited."),
      optional_choice("input_matrix", kMatrices, "Overrides a YUV input's own matrix tag."),
      optional_choice("input_range", kRanges, "Overrides a YUV input's own range tag."),
      {.name = "tone_map",
       .type = PropertyType::Choice,
       .default_value = "auto",
       .choices = {"auto", "on", "off"},
       .choice_aliases = {{"true", "on"}, {"false", "off"}},
       .help = "Whether HDR (PQ or HLG) becomes SDR. auto does so for an 8-bit output. off takes "
               "the levels as they are, so that nothing later maps them."},
      {.name = "accept",
       .key_class = KeyClass::Derived,
       .help = "Instead of format, a comma-separated list. An input in it passes; any other "
               "becomes the member that loses least."},
      background_property("white", "behind transparent pixels when the output has no alpha")};
  schema.role = Role::Converter;
  schema.cost = {.cpu = 450, .cuda = 5};
  schema.configure = [](const Properties& properties, Pins& pins) {
    make_operation<Convert>(properties);
    pins.outputs[0].formats = output_formats(properties);
  };
  return schema;
}

const Registration kConvert([](Registry& registry) { registry.add(convert_schema()); });

}  // namespace
}  // namespace framelane::ops
