#include <fmt/format.h>

#include <optional>

#include "core/pixel_format_aliases.h"
#include "modules/image/ops/color.h"
#include "modules/image/ops/cpu/recolor.h"
#include "modules/image/ops/operation.h"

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
  PixelFormatSet formats;
  if (!properties.has(key)) return formats;
  for (const std::string_view name : split_list(properties.text(key))) {
    const std::optional<PixelFormat> format = parse_pixel_format(name);
    if (!format) {
      throw Error("E203", fmt::format("{} has '{}', which is not a pixel format", key, name),
                  fmt::format("Choose from {}.", to_string(all_pixel_formats(), ", ")));
    }
    formats.insert(*format);
  }
  return formats;
}

bool is_yuv(PixelFormat format) { return info(format).model == ColorModel::Yuv; }

class Convert final : public ImageOperation {
 public:
  explicit Convert(const Properties& properties)
      : formats_(output_formats(properties)),
        matrix_(chosen(properties, "matrix", kMatrices)),
        range_(chosen(properties, "range", kRanges)),
        input_matrix_(chosen(properties, "input_matrix", kMatrices)),
        input_range_(chosen(properties, "input_range", kRanges)),
        background_(parse_color(properties.text("background"))) {
    if (formats_.empty() && !matrix_ && !range_ && !input_matrix_ && !input_range_) {
      throw Error("E205", "Convert has no format, matrix or range to convert to",
                  "Give one, for example format=rgb.");
    }
  }

  ImageFormat output_format(const ImageFormat& input) const override {
    const bool keeps_pixels = formats_.empty() || formats_.contains(input.pixels);
    if (keeps_pixels && !is_yuv(input.pixels)) return input;
    ImageFormat output{keeps_pixels ? input.pixels : nearest_format(input.pixels, formats_),
                       input.width, input.height};
    if (is_yuv(output.pixels)) {
      const bool from_yuv = is_yuv(input.pixels);
      output.matrix = matrix_.value_or(from_yuv ? retagged(input).matrix : ColorMatrix::Bt601);
      output.range = range_.value_or(from_yuv ? retagged(input).range : ColorRange::Limited);
    }
    return output;
  }

  bool is_identity(const ImageFormat& input) const override {
    return output_format(input) == input && retagged(input) == input;
  }

  bool works_on_layers() const override { return false; }

  void run(const ImageView& input, const ImageView& output) const override {
    cpu::recolor(input, conversion(retagged(input.format), output.format), background_, output);
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    const bool luma_only = info(site.input.pixels).channels == 1 ||
                           (is_yuv(site.input.pixels) && info(site.output.pixels).channels == 1);
    return {mix_fragment(conversion(retagged(site.input), site.output), luma_only ? 1 : 3, site,
                         background_)};
  }

 private:
  ImageFormat retagged(ImageFormat input) const {
    if (!is_yuv(input.pixels)) return input;
    input.matrix = input_matrix_.value_or(input.matrix);
    input.range = input_range_.value_or(input.range);
    return input;
  }

  PixelFormatSet formats_;
  std::optional<ColorMatrix> matrix_;
  std::optional<ColorRange> range_;
  std::optional<ColorMatrix> input_matrix_;
  std::optional<ColorRange> input_range_;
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
      operation_schema("Convert", "convert", "Changes the pixel format, colour matrix or range.",
                       make_operation<Convert>);
  schema.pins.inputs[0].formats = {};
  schema.properties = {
      format_property(),
      optional_choice("matrix", kMatrices, "Of a YUV output: a YUV input's, or else bt601."),
      optional_choice("range", kRanges, "Of a YUV output: a YUV input's, or else limited."),
      optional_choice("input_matrix", kMatrices, "Overrides a YUV input's own matrix tag."),
      optional_choice("input_range", kRanges, "Overrides a YUV input's own range tag."),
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
