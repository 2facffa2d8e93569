// ApraPipes' image decoders and encoders, over ImageDecode and ImageEncode.

#include "compat/aprapipes/entry.h"
#include "core/property_specs.h"

namespace framelane::aprapipes {
namespace {

using enum PixelFormat;

/// These have no defaults of their own, so that ImageDecode's apply.
std::vector<PropertySpec> decoder_properties() {
  return {derived_property("max_pixels", PropertyType::Int, "As for ImageDecode.", 1),
          derived_property("autorotate", PropertyType::Bool,
                           "With false, the EXIF orientation is not applied.")};
}

Values as_given(const Properties& given) { return {given.values().begin(), given.values().end()}; }

Entry image_decoder_cv() {
  return {.name = "ImageDecoderCV",
          .help = "ImageDecode on the CPU, giving grey, BGR or BGRA.",
          .tags = {"function:decode", "backend:opencv", "format:jpeg", "format:png", "format:bmp"},
          .properties = decoder_properties(),
          .native = "ImageDecode",
          .translate = as_given};
}

/// The order of the channels shows in a raw file, and in a histogram of the first.
ModuleSchema in_opencv_order(ModuleSchema schema, Registry& registry) {
  static constexpr PixelFormatSet kFormats{Gray, Bgr, Bgra};
  schema.pins.outputs[0].formats = kFormats;
  schema.configure = [configure = schema.configure](const Properties& given, Pins& pins) {
    configure(given, pins);
    pins.outputs[0].formats = kFormats;
  };
  schema.create = [&registry, create = schema.create](const StepSetup& setup) {
    Stages stages = create(setup);
    stages.push_back(make_convert_step(registry, kFormats));
    return stages;
  };
  return schema;
}

Entry jpeg_decoder_nvjpeg() {
  return {.name = "JPEGDecoderNVJPEG",
          .help = "ImageDecode on the GPU. A file that nvJPEG refuses is decoded on the CPU.",
          .device = DeviceKind::Cuda,
          .tags = {"function:decode", "backend:nvjpeg", "format:jpeg"},
          .properties = decoder_properties(),
          .native = "ImageDecode",
          .translate = as_given};
}

Entry image_encoder_cv() {
  PropertySpec type = choice_property("type", {"JPEG", "PNG", "BMP"},
                                      "The format, whatever the file's extension.", "JPEG");
  type.choice_aliases = {{"jpg", "JPEG"}};
  return {.name = "ImageEncoderCV",
          .help = "ImageEncode on the CPU.",
          .tags = {"function:encode", "backend:opencv", "format:jpeg", "format:png"},
          .properties = {quality_property(), type},
          .native = "ImageEncode",
          .translate = [](const Properties& given) -> Values {
            return {{"format", given.text("type")}, {"quality", given.integer("quality")}};
          }};
}

Entry jpeg_encoder_nvjpeg() {
  return {.name = "JPEGEncoderNVJPEG",
          .help = "ImageEncode for JPEG on the GPU.",
          .device = DeviceKind::Cuda,
          .tags = {"function:encode", "backend:nvjpeg", "format:jpeg"},
          .properties = {quality_property()},
          .native = "ImageEncode",
          .translate = as_given};
}

Entry bmp_converter() {
  return {.name = "BMPConverter",
          .help = "ImageEncode for BMP: 24 bits, top row first, after a header of 54 bytes.",
          .tags = {"function:encode", "format:bmp"},
          .native = "ImageEncode",
          .translate = [](const Properties&) -> Values {
            return {{"format", "bmp"}, {"top_down", true}};
          },
          .takes = [](const Properties&) { return PixelFormatSet{Rgb}; }};
}

const Registration kCodecEntries([](Registry& registry) {
  registry.add(
      in_opencv_order(codec_schema(registry, image_decoder_cv(), Role::Decoder), registry));
  registry.add(codec_schema(registry, jpeg_decoder_nvjpeg(), Role::Decoder));
  for (const Entry& entry : {image_encoder_cv(), jpeg_encoder_nvjpeg(), bmp_converter()}) {
    registry.add(codec_schema(registry, entry, Role::Encoder));
  }
});

}  // namespace
}  // namespace framelane::aprapipes
