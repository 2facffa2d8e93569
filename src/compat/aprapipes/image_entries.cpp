// ApraPipes' transforms of raw pictures, over the native image operations.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compat/aprapipes/entry.h"
#include "core/property_specs.h"
#include "framelane/derivation.h"

namespace framelane::aprapipes {
namespace {

using enum FragmentKind;
using enum PixelFormat;

constexpr DeviceKind kCuda = DeviceKind::Cuda;
/// More than the rounding error of a sum or product of decimal fractions.
constexpr double kSlack = 1e-6;

double whole_pixels(double fraction, int side) { return std::floor(fraction * side + kSlack); }

std::vector<PropertySpec> size_properties() {
  return {required(integer_property("width", 0, 1, 8192, "The output's width.")),
          required(integer_property("height", 0, 1, 8192, "The output's height."))};
}

auto resize_with(const char* interpolation) {
  return [interpolation](const Properties& given) -> Values {
    return {{"width", given.integer("width")},
            {"height", given.integer("height")},
            {"interpolation", interpolation},
            {"antialias", false}};
  };
}

Entry image_resize_cv() {
  return {.name = "ImageResizeCV",
          .help = "Resize on the CPU: bilinear, to exactly this size.",
          .tags = {"function:resize", "backend:opencv"},
          .properties = size_properties(),
          .native = "Resize",
          .translate = resize_with("linear")};
}

Entry resize_nppi() {
  return {.name = "ResizeNPPI",
          .help = "Resize on the GPU: bicubic, to exactly this size.",
          .device = kCuda,
          .tags = {"function:resize", "backend:npp"},
          .properties = size_properties(),
          .native = "Resize",
          .translate = resize_with("cubic")};
}

Entry rotate_cv() {
  return {.name = "RotateCV",
          .help = "Rotate on the CPU, clockwise.",
          .tags = {"function:rotate", "backend:opencv"},
          .properties = {required(number_property("angle", 0, -360, 360, "Degrees clockwise."))},
          .native = "Rotate",
          .translate = [](const Properties& given) -> Values {
            return {{"angle", given.number("angle")}};
          }};
}

Entry rotate_nppi() {
  return {
      .name = "RotateNPPI",
      .help = "Rotate on the GPU, anticlockwise.",
      .device = kCuda,
      .tags = {"function:rotate", "backend:npp"},
      .properties = {required(number_property("angle", 0, -360, 360, "Degrees anticlockwise."))},
      .native = "Rotate",
      .translate = [](const Properties& given) -> Values {
        return {{"angle", -given.number("angle")}};
      }};
}

Entry affine_transform() {
  const auto shift = [](std::string name, std::string help) {
    return integer_property(std::move(name), 0, -kMaxImageSide, kMaxImageSide, std::move(help));
  };
  return {.name = "AffineTransform",
          .help = "Affine on the CPU: turns and scales about the centre, then moves.",
          .tags = {"function:transform", "function:rotate", "function:scale", "backend:opencv"},
          .properties = {number_property("angle", 0, -360, 360, "Degrees anticlockwise."),
                         number_property("scale", 1, 0.01, 100,
                                         "Of the content and the output's size."),
                         shift("x", "Pixels of the output to the right."),
                         shift("y", "Pixels of the output down.")},
          .native = "Affine",
          .translate_for = [](const Properties& given, const ImageFormat& picture) -> Values {
            const double scale = given.number("scale");
            return {{"angle", -given.number("angle")},
                    {"scale", scale},
                    {"translate_x", given.integer("x")},
                    {"translate_y", given.integer("y")},
                    {"width", std::max(1.0, whole_pixels(scale, picture.width))},
                    {"height", std::max(1.0, whole_pixels(scale, picture.height))}};
          }};
}

/// The start and length, in pixels, of the part of `side` that two fractions give.
std::pair<double, double> span_of(double start, double length, int side) {
  return {std::min(whole_pixels(start, side), side - 1.0),
          std::max(whole_pixels(length, side), 1.0)};
}

Entry virtual_ptz() {
  const auto fraction = [](std::string name, double usual, const char* what) {
    return live(
        number_property(std::move(name), usual, 0, 1,
                        fmt::format("The window's {}, as a fraction of the picture.", what)));
  };
  return {.name = "VirtualPTZ",
          .help = "Pans and zooms: enlarges a window to the whole picture, bilinearly.",
          .tags = {"function:crop", "function:ptz"},
          .properties = {fraction("roiX", 0, "left edge"), fraction("roiY", 0, "top edge"),
                         fraction("roiWidth", 1, "width"), fraction("roiHeight", 1, "height")},
          .native = "Resize",
          .translate_for = [](const Properties& given, const ImageFormat& picture) -> Values {
            const auto [x, width] =
                span_of(given.number("roiX"), given.number("roiWidth"), picture.width);
            const auto [y, height] =
                span_of(given.number("roiY"), given.number("roiHeight"), picture.height);
            return {{"window", std::vector{x, y, width, height}},
                    {"width", int64_t{picture.width}},
                    {"height", int64_t{picture.height}},
                    {"interpolation", "linear"}};
          }};
}

/// A pipeline's own window is clipped when it is planned, so only a live change can be refused.
ModuleSchema keeping_window_inside(ModuleSchema schema) {
  static constexpr std::pair<const char*, const char*> kAxes[] = {{"roiX", "roiWidth"},
                                                                  {"roiY", "roiHeight"}};
  schema.derive = [](Derivation& derivation) {
    for (const auto& [start, length] : kAxes) {
      const double room = 1 - derivation.properties().number(start);
      if (derivation.properties().number(length) <= room + kSlack) continue;
      derivation.infer(length, room, "the picture's edge");
    }
  };
  schema.create_operation = [create = schema.create_operation](const Properties& given) {
    for (const auto& [start, length] : kAxes) {
      const double end = given.number(start) + given.number(length);
      if (end <= 1 + kSlack) continue;
      throw Error("E202", fmt::format("{} + {} is {:g}; expected at most 1", start, length, end),
                  fmt::format("Make {} smaller first, or lower {}.", length, start));
    }
    return create(given);
  };
  return schema;
}

/// The names are SOURCE_TO_TARGET.
const std::vector<std::string> kConversions{
    "RGB_TO_MONO",         "BGR_TO_MONO",         "BGR_TO_RGB",       "RGB_TO_BGR",
    "RGB_TO_YUV420PLANAR", "YUV420PLANAR_TO_RGB", "BAYERBG8_TO_MONO", "BAYERBG8_TO_RGB",
    "BAYERGB8_TO_RGB",     "BAYERRG8_TO_RGB",     "BAYERGR8_TO_RGB"};

Values conversion_target(const Properties& given) {
  const std::string& name = given.text("conversionType");
  if (name.ends_with("PLANAR")) {
    return {{"format", "yuv420p"}, {"matrix", "bt601"}, {"range", "limited"}};
  }
  return {{"format", name.substr(name.rfind('_') + 1)}};
}

/// A frame says what its pixels are, except that a mosaic from an image file arrives as grey. The
/// conversion that the planner inserts from grey keeps every byte.
PixelFormatSet conversion_source(const Properties& given) {
  constexpr std::pair<std::string_view, PixelFormat> kMosaics[] = {{"BAYERBG", BayerBggr},
                                                                   {"BAYERGB", BayerGbrg},
                                                                   {"BAYERGR", BayerGrbg},
                                                                   {"BAYERRG", BayerRggb}};
  for (const auto& [prefix, format] : kMosaics) {
    if (given.text("conversionType").starts_with(prefix)) return {format};
  }
  return {};
}

Entry color_conversion() {
  return {.name = "ColorConversion",
          .help = "Convert on the CPU.",
          .tags = {"function:color-convert", "backend:opencv"},
          .properties = {choice_property("conversionType", kConversions,
                                         "The pixel formats of the input and the output.")},
          .native = "Convert",
          .translate = conversion_target,
          .takes = conversion_source};
}

Entry cc_nppi() {
  return {.name = "CCNPPI",
          .help = "Convert on the GPU.",
          .device = kCuda,
          .tags = {"function:color-convert", "backend:npp"},
          .properties = {image_type_property()},
          .native = "Convert",
          .translate = [](const Properties& given) -> Values {
            return {{"format", given.text("imageType")}};
          }};
}

PropertySpec contrast_property() {
  return number_property("contrast", 1, -255, 255, "A gain on the levels.");
}

Entry brightness_contrast_control() {
  return {.name = "BrightnessContrastControl",
          .help = "Adjust on the CPU: out = in * contrast + 255 * brightness.",
          .tags = {"function:adjust", "function:brightness", "function:contrast"},
          .properties = {live(contrast_property()),
                         live(number_property("brightness", 0, -255, 255,
                                              "Added after the gain, as a fraction of white."))},
          .native = "Adjust",
          .translate = [](const Properties& given) -> Values {
            return {{"contrast", given.number("contrast")},
                    {"brightness", std::round(255 * given.number("brightness"))}};
          }};
}

Entry effects_nppi() {
  return {.name = "EffectsNPPI",
          .help = "Adjust on the GPU: out = in * contrast + brightness, with hue and saturation.",
          .device = kCuda,
          .tags = {"function:adjust", "function:effects", "backend:npp"},
          .properties = {integer_property("brightness", 0, -100, 100,
                                          "Added after the gain, in 8-bit levels."),
                         contrast_property(),
                         number_property("hue", 0, 0, 255, "Turns colours; 255 is a whole turn."),
                         number_property("saturation", 1, 0, 255, "A gain on colourfulness.")},
          .native = "Adjust",
          .translate = [](const Properties& given) -> Values {
            return {{"brightness", given.integer("brightness")},
                    {"contrast", given.number("contrast")},
                    {"hue", given.number("hue") * 360 / 255},
                    {"saturation", given.number("saturation")}};
          }};
}

Entry gaussian_blur() {
  return {.name = "GaussianBlur",
          .help = "Blur on the GPU.",
          .device = kCuda,
          .tags = {"function:blur", "backend:npp"},
          .properties = {integer_property("kernelSize", 11, 3, 31, "The window's side; odd."),
                         number_property("sigma", 1, 0, 100,
                                         "In pixels. With 0 it follows from kernelSize.")},
          .native = "Blur",
          .translate = [](const Properties& given) -> Values {
            const int64_t size = given.integer("kernelSize");
            if (size % 2 == 1) return {{"size", size}, {"sigma", given.number("sigma")}};
            throw Error("E202", fmt::format("'kernelSize' is {}; expected an odd number", size),
                        fmt::format("Use {} or {}.", size - 1, size + 1));
          }};
}

const Registration kImageEntries([](Registry& registry) {
  const std::pair<Entry, FragmentKind> entries[] = {
      {image_resize_cv(), Gather},  {resize_nppi(), Gather},
      {rotate_cv(), Gather},        {rotate_nppi(), Gather},
      {affine_transform(), Gather}, {color_conversion(), Point},
      {cc_nppi(), Point},           {brightness_contrast_control(), Point},
      {effects_nppi(), Point},      {gaussian_blur(), Stencil}};
  for (const auto& [entry, kind] : entries) registry.add(operation_schema(registry, entry, kind));
  registry.add(keeping_window_inside(operation_schema(registry, virtual_ptz(), Gather)));
});

}  // namespace
}  // namespace framelane::aprapipes
