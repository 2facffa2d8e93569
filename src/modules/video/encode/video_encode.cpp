#include "core/property_specs.h"
#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/video/encode/encode_step.h"

namespace framelane::video {
namespace {

Pins h264_pins(PinMemory memory) {
  return {.inputs = {{.name = "input",
                      .kinds = {FrameKind::Image},
                      .formats = {PixelFormat::Yuv420p},
                      .memory = memory}},
          .outputs = {{.name = "output",
                       .kinds = {FrameKind::Encoded},
                       .codec = "h264",
                       .memory = PinMemory::Host}}};
}

constexpr Cost kCost{.cpu = 12'000, .cuda = 1000, .cuda_start = 200'000};

void configure(const Properties& properties, Pins& pins) {
  const EncodeSettings settings = video_encode_settings(properties);
  pins.inputs[0].formats = settings.formats();
  pins.outputs[0].codec = settings.codec;
}

Facts probe(const Properties& /*properties*/) { return facts_with({.packs_frames = true}); }

std::string cuda_objection(const Properties& properties, const Facts& /*input*/) {
  const EncodeSettings settings = video_encode_settings(properties);
  if (settings.encoder != "auto" && settings.encoder != "nvenc") {
    return "encoder=" + settings.encoder + " takes its frames from the host";
  }
  if (settings.encoder == "auto" && !settings.options.empty()) {
    return "its options are taken to be for a software encoder";
  }
  const bool exists = avcodec_find_encoder_by_name((settings.codec + "_nvenc").c_str()) != nullptr;
  return exists ? "" : "this FFmpeg has no NVENC encoder for " + settings.codec;
}

ModuleSchema encode_schema() {
  std::vector<PropertySpec> properties = encoder_properties();
  properties.insert(properties.begin(),
                    codec_property("format", "Left out, it is the named encoder's, or else h264."));
  return {.name = "VideoEncode",
          .help =
              "Encodes video with NVENC, V4L2 or software, whichever opens. The planner inserts "
              "it where packets are wanted.",
          .tags = {"function:encode", "backend:auto", "media:video", "format:h264", "format:hevc",
                   "format:vp9", "format:av1", "format:mjpeg"},
          .pins = h264_pins(PinMemory::OfDevice),
          .properties = properties,
          .role = Role::Encoder,
          .handles = properties.front().choices,
          .cost = kCost,
          .configure = configure,
          .probe = probe,
          .create =
              [](const StepSetup& setup) {
                return make_encode_stages(video_encode_settings(setup.properties), setup);
              },
          .has_cuda = true,
          .cuda_objection = cuda_objection,
          .falls_back_to_cpu = true};
}

Stages create_v4l2(const StepSetup& setup) {
  const int64_t bitrate = setup.properties.integer("targetKbps") * 1000;
  return make_encode_stages(
      {.encoder = "v4l2", .falls_back = true, .bitrate = bitrate, .b_frames = 0}, setup);
}

ModuleSchema v4l2_schema() {
  constexpr const char* kNoEffect = "Has no effect; MotionVectorExtractor gives the vectors.";
  return {.name = "H264EncoderV4L2",
          .help = "VideoEncode for H.264 on a V4L2 encoder, or else in software with a warning.",
          .tags = {"function:encode", "backend:cpu", "backend:v4l2", "media:video", "format:h264"},
          .pins = h264_pins(PinMemory::Host),
          .properties = {integer_property("targetKbps", 1024, 100, 50'000, "Kilobits a second."),
                         flag_property("enableMotionVectors", false, kNoEffect),
                         integer_property("motionVectorThreshold", 5, 0, 100, kNoEffect)},
          .cost = kCost,
          .probe = probe,
          .create = create_v4l2};
}

ModuleSchema nvcodec_schema() {
  return {.name = "H264EncoderNVCodec",
          .help = "VideoEncode for H.264 on NVENC, or else in software with a warning.",
          .tags = {"function:encode", "backend:cuda", "media:video", "format:h264"},
          .pins = h264_pins(PinMemory::CudaDevice),
          .properties =
              {integer_property("bitRateKbps", 1000, 100, 50'000, "Kilobits a second."),
               integer_property("gopLength", 30, 1, 300, "Frames from one key frame to the next."),
               integer_property("frameRate", 30, 1, 120, "For frames with no times of their own."),
               {.name = "profile",
                .type = PropertyType::Choice,
                .default_value = std::string("BASELINE"),
                .choices = {"BASELINE", "MAIN", "HIGH"},
                .help = "H.264's profile."},
               flag_property("enableBFrames", false, "Uses B-frames, except in BASELINE."),
               integer_property("bufferThres", 30, 1, 100, "Has no effect.")},
          .cost = kCost,
          // The user may pin it to the CPU instead.
          .configure = [](const Properties&, Pins& pins) { pins = h264_pins(PinMemory::OfDevice); },
          .probe = probe,
          .create =
              [](const StepSetup& setup) {
                return make_encode_stages(nvcodec_settings(setup.properties), setup);
              },
          .has_cuda = true,
          .falls_back_to_cpu = true,
          .pinned = DeviceKind::Cuda};
}

const Registration kVideoEncode([](Registry& registry) {
  registry.add(encode_schema());
  registry.add(v4l2_schema());
  registry.add(nvcodec_schema());
});

}  // namespace
}  // namespace framelane::video
