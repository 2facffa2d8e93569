#include <fmt/core.h>

#include <algorithm>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "modules/io/paths.h"
#include "modules/video/camera/camera_mode.h"
#include "modules/video/camera/camera_receiver.h"
#include "modules/video/live/live_source.h"

namespace framelane::video {
namespace {

constexpr const char* kAuto = "auto";
/// Enough for a hiccup, with little delay. Losing one packet of H.264 or HEVC costs all up to the
/// next key frame, so more of those may wait.
constexpr int64_t kWaitingPictures = 4;

bool wants_dmabuf(const Properties& properties) { return properties.text("memory") == "dmabuf"; }

/// A DMABUF frame is pixels behind one descriptor.
bool suits(const Encoding& encoding, const Properties& properties) {
  const std::string& format = properties.text("format");
  return (format == kAuto || format == encoding.name()) &&
         (!wants_dmabuf(properties) || (encoding.pixels && !encoding.has_separate_planes));
}

V4l2Device open_camera(const Properties& properties) {
  if (!properties.has("path")) {
    return V4l2Device::open_camera(static_cast<int>(properties.integer("cameraId")));
  }
  return {io::resolve_user_path(properties.text("path")), V4l2Device::Use::Capture};
}

ModeRequest request_of(const Properties& properties) {
  const std::string& format = properties.text("format");
  return {.width = static_cast<int>(properties.integer("width")),
          .height = static_cast<int>(properties.integer("height")),
          .fps = properties.number("fps"),
          .allows = [&properties](const Encoding& encoding) { return suits(encoding, properties); },
          .allowed = (format == kAuto ? "a known format" : format) +
                     (wants_dmabuf(properties) ? " as one DMABUF" : "")};
}

/// The codec that the frames will have; empty for pixels. For `auto` only the camera can tell, and
/// with none to ask the plan is made for pixels.
std::string planned_codec(const Properties& properties) {
  const std::string& format = properties.text("format");
  if (format != kAuto) return parse_pixel_format(format) ? "" : format;
  try {
    return std::string(
        choose_mode(open_camera(properties), request_of(properties)).encoding->codec);
  } catch (const Error&) {
    return "";  // Starting the step reports it.
  }
}

void check_properties(const Properties& properties) {
  if (properties.has("path")) io::resolve_user_path(properties.text("path"));
  if (properties.has("path") && properties.integer("cameraId") >= 0) {
    throw Error("E206", "WebCamSource has both path and cameraId", "Keep one of them.");
  }
  if (std::ranges::none_of(encodings(), request_of(properties).allows)) {
    throw Error("E206",
                fmt::format("memory=dmabuf needs pixels, but format={} is compressed",
                            properties.text("format")),
                "Use memory=host, or a format such as yuyv.");
  }
}

void configure(const Properties& properties, Pins& pins) {
  check_properties(properties);
  Pin& output = pins.outputs[0];
  if (wants_dmabuf(properties)) output.memory = PinMemory::DmaBuf;
  if (!planned_codec(properties).empty()) {
    output.kinds = {FrameKind::Encoded};
    output.codec = kAnyVideoCodec;
    return;
  }
  for (const Encoding& encoding : encodings()) {
    if (encoding.pixels && suits(encoding, properties)) output.formats.insert(*encoding.pixels);
  }
}

Facts probe(const Properties& properties) {
  const ModeRequest request = request_of(properties);
  return {.width = request.width, .height = request.height, .codec = planned_codec(properties)};
}

/// Sets the camera to the best of the modes that the plan was made for.
CaptureSettings prepare(const V4l2Device& camera, const StepSetup& setup) {
  const Properties& properties = setup.properties;
  ModeRequest request = request_of(properties);
  request.allows = [&](const Encoding& encoding) {
    return suits(encoding, properties) && encoding.codec == setup.facts.codec;
  };
  const CameraMode mode = choose_mode(camera, request);
  const DeviceFormat format = set_format(camera, *mode.encoding, mode.width, mode.height);
  if (!request.allows(*format.encoding)) {
    throw Error("E683",
                fmt::format("{} was asked for {}, and keeps to {}", camera.path(),
                            mode.encoding->name(), format.encoding->name()),
                fmt::format("Set format={}.", format.encoding->name()));
  }
  const Source source{.path = camera.path(),
                      .name = std::string(io::split_path(camera.path()).stem)};
  return {.stream = {.stream = setup.first_stream, .source = std::make_shared<Source>(source)},
          .format = format,
          .rate = set_rate(camera, request.fps),
          .buffers = static_cast<int>(properties.integer("buffers")),
          .memory = wants_dmabuf(properties) ? MemoryType::DmaBuf : MemoryType::Host,
          .timeout_seconds = properties.number("timeout")};
}

/// A warning if the camera gives another size or rate, and otherwise a note.
Diagnostic describe_mode(const CaptureSettings& settings, const ModeRequest& request) {
  const ImageFormat& image = settings.format.image;
  Diagnostic note{.severity = Severity::Info,
                  .code = "I_CAMERA_MODE",
                  .location = {.path = describe(settings.stream)},
                  .message = fmt::format("the camera gives {}x{} {}", image.width, image.height,
                                         settings.format.encoding->name())};
  if (settings.rate > 0) note.message += fmt::format(" at {:.4g} frames a second", settings.rate);
  if (image.width == request.width && image.height == request.height &&
      (settings.rate == 0 || is_same_rate(settings.rate, request.fps))) {
    return note;
  }
  note.severity = Severity::Warning;
  note.code = "W683";
  note.message +=
      fmt::format(", the nearest to {}x{} at {:.4g}", request.width, request.height, request.fps);
  note.fix = "Ask for that, or add Resize; `v4l2-ctl --list-formats-ext` shows a camera's modes.";
  return note;
}

LiveLimits limits_of(Properties properties, const Encoding& encoding) {
  if (!properties.has("buffer_frames")) {
    const bool stands_alone = encoding.pixels || encoding.codec == "mjpeg";
    properties.set("buffer_frames",
                   stands_alone ? kWaitingPictures : static_cast<int64_t>(LiveLimits{}.frames));
  }
  return live_limits(properties);
}

Stages create(const StepSetup& setup) {
  auto camera = std::make_shared<V4l2Device>(open_camera(setup.properties));
  const CaptureSettings settings = prepare(*camera, setup);
  const Diagnostic mode = describe_mode(settings, request_of(setup.properties));
  const auto receive = [camera, settings, mode](LiveThread& thread) {
    thread.report(mode);
    receive_frames(std::move(*camera), settings, thread);
  };
  return make_stages(make_live_source(
      settings.stream, limits_of(setup.properties, *settings.format.encoding), receive));
}

PropertySpec format_property() {
  PropertySpec spec{.name = "format",
                    .type = PropertyType::Choice,
                    .default_value = std::string(kAuto),
                    .choices = {kAuto},
                    .choice_aliases = {{"mjpg", "mjpeg"}, {"yuyv422", "yuyv"}, {"h265", "hevc"}},
                    .help =
                        "What the camera sends. auto takes pixels, unless only a compressed "
                        "format has the size and the rate."};
  for (const Encoding& encoding : encodings()) {
    if (spec.choices.back() != encoding.name()) spec.choices.emplace_back(encoding.name());
  }
  return spec;
}

std::vector<PropertySpec> properties() {
  constexpr int kLongestSide = 16384;
  std::vector<PropertySpec> specs{
      integer_property("cameraId", -1, -1, kLastVideoNode,
                       "The N of /dev/videoN; -1 is the first that captures video."),
      {.name = "path",
       .key_class = KeyClass::Derived,
       .help = "Instead of cameraId, the device's path, such as one in /dev/v4l/by-id."},
      integer_property("width", 640, 1, kLongestSide, "The camera's nearest size is used."),
      integer_property("height", 480, 1, kLongestSide, "The camera's nearest size is used."),
      {.name = "fps",
       .type = PropertyType::Float,
       .default_value = 30.0,
       .min = 1,
       .max = 1000,
       .help = "Frames a second. The camera's nearest rate is used."},
      format_property(),
      {.name = "memory",
       .type = PropertyType::Choice,
       .default_value = std::string("host"),
       .choices = {"host", "dmabuf"},
       .help = "With dmabuf, the driver's buffers leave as DMABUF frames."},
      integer_property("buffers", 8, 2, VIDEO_MAX_FRAME, "How many to ask the driver for."),
      {.name = "timeout",
       .type = PropertyType::Float,
       .default_value = 10.0,
       .min = 0.1,
       .max = 86'400,
       .help = "The stream fails after this many seconds with no whole frame."}};
  std::ranges::copy(live_buffer_properties({.bytes = size_t{256} << 20}),
                    std::back_inserter(specs));
  PropertySpec& waiting = *std::ranges::find(specs, "buffer_frames", &PropertySpec::name);
  waiting.key_class = KeyClass::Derived;
  waiting.default_value = {};
  waiting.help += fmt::format(" Left out, it is {}, or {} for H.264 and HEVC.", kWaitingPictures,
                              LiveLimits{}.frames);
  return specs;
}

const Registration kWebCamSource([](Registry& registry) {
  registry.add(
      {.name = "WebCamSource",
       .category = Category::Source,
       .help = "Captures from a Video4Linux camera, with wall-clock times.",
       .tags = {"function:capture", "backend:cpu", "backend:opencv", "media:video", "media:camera"},
       .pins = {.outputs =
                    {{.name = "output", .kinds = {FrameKind::Image}, .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = configure,
       .probe = probe,
       .create = create});
});

}  // namespace
}  // namespace framelane::video
