#include "modules/image/ops/operation.h"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/window_fragment.h"
#include "modules/image/ops/fragments/window_fragment.h"

#include "modules/image/ops/color.h"

namespace framelane::ops {
namespace {

constexpr int kMaxOutputPixels = 1 << 30;

/// Those whose planes are images in their own right.
constexpr PixelFormatSet kPlanewiseFormats{
    PixelFormat::Gray,     PixelFormat::Gray16,  PixelFormat::Rgb,   PixelFormat::Bgr,
    PixelFormat::Rgba,     PixelFormat::Bgra,    PixelFormat::Rgb48, PixelFormat::Rgba64,
    PixelFormat::Yuv444p,  PixelFormat::Yuv420p, PixelFormat::Nv12,  PixelFormat::P010,
    PixelFormat::Yuv420p10};

/// What is left of `wanted` pixels from `start` within `size`. Zero wants all of the rest.
int clipped_length(int start, int wanted, int size) {
  return (wanted == 0 ? size : std::min(start + wanted, size)) - std::max(start, 0);
}

}  // namespace

ModuleSchema operation_schema(std::string name, std::string_view function, std::string help,
                              OperationFactory create) {
  ModuleSchema schema;
  schema.name = std::move(name);
  schema.help = std::move(help);
  schema.tags = {fmt::format("function:{}", function), "backend:auto", "media:image", "format:raw"};
  schema.pins.inputs.push_back(
      {.name = "input", .kinds = {FrameKind::Image}, .formats = kPlanewiseFormats});
  schema.pins.outputs.push_back({.name = "output", .kinds = {FrameKind::Image}});
  schema.create_operation = create;
  schema.configure = [create](const Properties& properties, Pins& pins) {
    create(properties);
    if (properties.has("background") && parse_color(properties.text("background"))[3] < 1) {
      pins.inputs[0].formats = {PixelFormat::Rgba, PixelFormat::Bgra, PixelFormat::Rgba64};
    }
  };
  return schema;
}

PropertySpec side_property(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .key_class = KeyClass::Derived,
          .min = 1,
          .max = kMaxImageSide,
          .help = std::move(help)};
}

PropertySpec background_property(std::string default_color, std::string_view use) {
  return {.name = "background",
          .default_value = std::move(default_color),
          .help = fmt::format("The colour {}: R,G,B in 8-bit levels, #rrggbb, or a name.", use)};
}

int optional_side(const Properties& properties, std::string_view name) {
  return properties.has(name) ? static_cast<int>(properties.integer(name)) : 0;
}

Size checked_size(double width, double height) {
  if (width > kMaxImageSide || height > kMaxImageSide || width * height > kMaxOutputPixels) {
    throw Error(
        "E720",
        fmt::format("the result would be {:.0f}x{:.0f}, but an image has at most {} pixels, "
                    "and {} on a side",
                    width, height, kMaxOutputPixels, kMaxImageSide),
        "Ask for a smaller size.");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

ImageFormat with_size(ImageFormat format, Size size) {
  format.width = size.width;
  format.height = size.height;
  return format;
}

Rect clipped_window(const Rect& wanted, const ImageFormat& input) {
  const Size size{clipped_length(wanted.x, wanted.size.width, input.width),
                  clipped_length(wanted.y, wanted.size.height, input.height)};
  if (size.width <= 0 || size.height <= 0) {
    throw Error("E721",
                fmt::format("the window at x={} y={} lies outside the {}x{} picture", wanted.x,
                            wanted.y, input.width, input.height),
                "Move the window so that it overlaps the picture.");
  }
  return {std::max(wanted.x, 0), std::max(wanted.y, 0), size};
}

Fragment crop_fragment(const Rect& window) {
  return make_gather(embedded::window_fragment, "CropWindow",
                     kernel::CropWindow{window.x, window.y}, window.size);
}

}  // namespace framelane::ops
