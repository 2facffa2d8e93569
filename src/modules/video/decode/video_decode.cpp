#include "framelane/module.h"
#include "modules/video/decode/decode_step.h"
#include "modules/video/decode/picture_sender.h"

namespace framelane::video {
namespace {

Pins pins() {
  return {.inputs = {{.name = "input",
                      .kinds = {FrameKind::Encoded},
                      .codec = std::string(kAnyVideoCodec),
                      .memory = PinMemory::Host}},
          .outputs = {{.name = "output", .kinds = {FrameKind::Image}, .formats = kDecodedFormats}}};
}

std::vector<PropertySpec> properties() {
  return {{.name = "threads",
           .type = PropertyType::Int,
           .default_value = int64_t{0},
           .min = 0,
           .max = 64,
           .help = "FFmpeg's threads for each stream. With 0 the streams share the cores."},
          {.name = "software_streams",
           .type = PropertyType::Int,
           .default_value = int64_t{0},
           .min = 0,
           .max = 1024,
           .help = "On a GPU, how many streams at a time the CPU decodes, to add to NVDEC's rate."},
          max_pixels_property()};
}

ModuleSchema decode_schema() {
  return {.name = "VideoDecode",
          .help =
              "Decodes H.264, HEVC, VP9, AV1, MJPEG and whatever else FFmpeg can, on NVDEC or "
              "in software. The planner inserts it where pixels are wanted.",
          .tags = {"function:decode", "backend:auto", "media:video", "format:h264", "format:hevc",
                   "format:vp9", "format:av1", "format:mjpeg"},
          .pins = pins(),
          .properties = properties(),
          .role = Role::Decoder,
          .handles = {std::string(kAnyVideoCodec), "h264", "hevc", "vp9", "av1", "mjpeg"},
          .cost = {.cpu = 3500, .cuda = 250, .cuda_start = 200'000},
          .create = [](const StepSetup& setup) { return make_stages(make_decode_step(setup)); },
          .has_cuda = true};
}

ModuleSchema h264_decoder_schema() {
  ModuleSchema schema = decode_schema();
  schema.name = "H264Decoder";
  schema.help = "VideoDecode on the CPU, under the name that ApraPipes has for it.";
  schema.tags = {"function:decode", "backend:cpu", "media:video", "format:h264"};
  schema.pins.outputs[0].memory = PinMemory::Host;
  for (const auto& [name, frames] : {std::pair{"lowerWaterMark", 300}, {"upperWaterMark", 350}}) {
    schema.properties.push_back({.name = name,
                                 .type = PropertyType::Int,
                                 .default_value = int64_t{frames},
                                 .min = 0,
                                 .help = "Has no effect: playing backwards needs no cache here."});
  }
  schema.role = Role::None;
  schema.handles.clear();
  schema.has_cuda = false;
  return schema;
}

const Registration kVideoDecode([](Registry& registry) {
  registry.add(decode_schema());
  registry.add(h264_decoder_schema());
});

}  // namespace
}  // namespace framelane::video
