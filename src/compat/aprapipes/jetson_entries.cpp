// The names that ApraPipes has only on a Jetson, as chains of native modules that run anywhere.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compat/aprapipes/entry.h"
#include "core/property_specs.h"

namespace framelane::aprapipes {
namespace {

using Parts = std::vector<CompositePart>;
using enum FrameKind;

struct Composite {
  std::string name;
  std::string help;
  std::vector<std::string> tags;
  KindSet takes;  ///< Empty for a source.
  KindSet gives;  ///< Empty for a sink.
  std::vector<PropertySpec> properties;
  std::function<Parts(const Properties&)> expand;
};

ModuleSchema schema_of(const Composite& entry) {
  ModuleSchema schema{
      .name = entry.name, .help = entry.help, .tags = entry.tags, .properties = entry.properties};
  schema.tags.emplace_back("backend:jetson");
  if (entry.takes.empty()) {
    schema.category = Category::Source;
  } else {
    schema.pins.inputs = {{.name = "input", .kinds = entry.takes, .memory = PinMemory::Host}};
  }
  if (entry.gives.empty()) {
    schema.category = Category::Sink;
  } else {
    schema.pins.outputs = {{.name = "output", .kinds = entry.gives, .memory = PinMemory::Host}};
  }
  // A refusal then comes together with the pipeline's other mistakes.
  schema.configure = [expand = entry.expand](const Properties& given, Pins&) { expand(given); };
  schema.expand = [expand = entry.expand](const Properties& given, const Facts&) {
    return expand(given);
  };
  return schema;
}

Composite refused(Composite entry, const std::string& why, const std::string& alternative) {
  entry.help = fmt::format("Not available: {}. {}", why, alternative);
  entry.expand = [name = entry.name, why, alternative](const Properties&) -> Parts {
    throw Error("E040", fmt::format("{} is not available: {}", name, why), alternative);
  };
  return entry;
}

PropertySpec pixels_property(std::string name, std::string help) {
  return integer_property(std::move(name), 0, 0, 8192, std::move(help));
}

Composite argus_camera() {
  return refused({.name = "NvArgusCamera",
                  .tags = {"media:video", "media:camera"},
                  .gives = {Image},
                  .properties = {required(integer_property("width", 0, 320, 4096, "In pixels.")),
                                 required(integer_property("height", 0, 240, 2160, "In pixels.")),
                                 integer_property("cameraId", 0, 0, 7, "The sensor's number.")}},
                 "Framelane does not use Jetson's Argus camera library",
                 "Use WebCamSource for a Video4Linux camera, or RTSPClientSrc for a stream.");
}

Parts expand_renderer(const Properties& given) {
  Values window{{"x", given.integer("x_offset")},
                {"y", given.integer("y_offset")},
                {"on_top", given.flag("displayOnTop")}};
  for (const char* side : {"width", "height"}) {
    if (given.integer(side) > 0) window[side] = given.integer(side);
  }
  return {part("display", "Display", window)};
}

Composite egl_renderer() {
  return {.name = "EglRenderer",
          .help = "Display, in a window at the given place.",
          .tags = {"media:video"},
          .takes = {Image},
          .properties = {pixels_property("x_offset", "The window's left edge."),
                         pixels_property("y_offset", "The window's top edge."),
                         pixels_property("width", "The window's; 0 is automatic."),
                         pixels_property("height", "The window's; 0 is automatic."),
                         flag_property("displayOnTop", true, "Above other windows.")},
          .expand = expand_renderer};
}

Parts expand_camera(const Properties& given) {
  Parts parts{
      part("capture", "WebCamSource",
           {{"width", given.integer("width")},
            {"height", given.integer("height")},
            {"usePinnedMemory", given.flag("usePinnedMemory")},
            {"buffers", std::clamp<int64_t>(given.integer("maxConcurrentFrames"), 2, 32)}})};
  if (given.flag("isMirror")) parts.push_back(part("mirror", "Flip"));
  return parts;
}

Composite v4l2_camera() {
  return {.name = "NvV4L2Camera",
          .help = "WebCamSource on the first camera.",
          .tags = {"function:capture", "media:video", "media:camera"},
          .gives = {Image},
          .properties = {required(integer_property("width", 0, 1, 4096, "In pixels.")),
                         required(integer_property("height", 0, 1, 4096, "In pixels.")),
                         integer_property("maxConcurrentFrames", 10, 1, 100,
                                          "The driver's buffers, kept between 2 and 32."),
                         flag_property("isMirror", false, "Swaps left and right.")},
          .expand = expand_camera};
}

/// Resize's `scale`, unless it would change nothing.
void append_scaling(Parts& parts, double across, double down) {
  if (across == 1 && down == 1) return;
  parts.push_back(part("scale", "Resize", {{"scale", std::vector{across, down}}}));
}

Parts expand_transform(const Properties& given) {
  Values size;
  for (const char* side : {"width", "height"}) {
    if (given.integer(side) > 0) size[side] = given.integer(side);
  }
  Parts parts;
  if (given.integer("left") > 0 || given.integer("top") > 0) {
    size.insert({{"x", given.integer("left")}, {"y", given.integer("top")}});
    parts.push_back(part("crop", "Crop", size));
  } else if (!size.empty()) {
    size["scale"] = 1.0;  // For a side that is not given.
    parts.push_back(part("resize", "Resize", size));
  }
  append_scaling(parts, given.number("scaleWidth"), given.number("scaleHeight"));
  parts.push_back(part("convert", "Convert", {{"format", given.text("imageType")}}));
  return parts;
}

Composite transform() {
  return {
      .name = "NvTransform",
      .help = "Resize or Crop, then Convert.",
      .tags = {"function:transform", "media:image"},
      .takes = {Image},
      .gives = {Image},
      .properties = {image_type_property({"UYVY", "YUYV"}),
                     pixels_property("width", "To resize or crop to; 0 keeps the input's."),
                     pixels_property("height", "To resize or crop to; 0 keeps the input's."),
                     pixels_property("top", "With top or left, the size is that of a crop."),
                     pixels_property("left", "With top or left, the size is that of a crop."),
                     number_property("scaleWidth", 1, 0.01, 10, "Then multiplies the width."),
                     number_property("scaleHeight", 1, 0.01, 10, "Then multiplies the height."),
                     choice_property("filterType",
                                     {"NEAREST", "BILINEAR", "TAP_5", "TAP_10", "SMART", "NICEST"},
                                     "Has no effect.", "SMART")},
      .expand = expand_transform};
}

Composite jpeg_decoder() {
  return {.name = "JPEGDecoderL4TM",
          .help = "ImageDecode.",
          .tags = {"function:decode", "media:image", "format:jpeg"},
          .takes = {Encoded},
          .gives = {Image},
          .expand = [](const Properties&) { return Parts{part("decode", "ImageDecode")}; }};
}

Composite jpeg_encoder() {
  return {.name = "JPEGEncoderL4TM",
          .help = "ImageEncode for JPEG, after an optional Resize.",
          .tags = {"function:encode", "media:image", "format:jpeg"},
          .takes = {Image},
          .gives = {Encoded},
          .properties = {quality_property(),
                         number_property("scale", 1, 0.1, 4, "Multiplies the width and height.")},
          .expand = [](const Properties& given) {
            Parts parts;
            append_scaling(parts, given.number("scale"), given.number("scale"));
            parts.push_back(part("encode", "ImageEncode", {{"quality", given.integer("quality")}}));
            return parts;
          }};
}

ModuleSchema host_copy_schema() {
  ModuleSchema schema =
      schema_of({.name = "DMAFDToHostCopy",
                 .help = "MemTypeConversion to HOST. Frames that are there already pass uncopied.",
                 .tags = {"function:transfer", "media:image"},
                 .takes = {Image},
                 .gives = {Image},
                 .expand = [](const Properties&) {
                   return Parts{part("copy", "MemTypeConversion", {{"outputMemType", "HOST"}})};
                 }});
  schema.pins.inputs[0].memory = PinMemory::Any;
  return schema;
}

const Registration kJetsonEntries([](Registry& registry) {
  for (const Composite& entry : {argus_camera(), egl_renderer(), v4l2_camera(), transform(),
                                 jpeg_decoder(), jpeg_encoder()}) {
    registry.add(schema_of(entry));
  }
  registry.add(host_copy_schema());
});

}  // namespace
}  // namespace framelane::aprapipes
