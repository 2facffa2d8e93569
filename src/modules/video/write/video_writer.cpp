#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "framelane/module.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/writer_properties.h"
#include "modules/video/encode/encode_settings.h"
#include "modules/video/write/video_target.h"
#include "modules/video/write/write_step.h"

namespace framelane::video {
namespace {

PropertySpec format_property() {
  PropertySpec spec{.name = "format",
                    .type = PropertyType::Choice,
                    .key_class = KeyClass::Derived,
                    .choice_aliases = {{"matroska", "mkv"}, {"mpegts", "ts"}, {"h265", "hevc"}},
                    .help = "The container, whatever the extension says."};
  for (const Container& container : file_containers()) spec.choices.emplace_back(container.name);
  return spec;
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs = {
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A file name with {name}, {dir}, {ext} or the segment's {index} in it, a folder, or "
               "- for standard output. The extension picks the container."},
      format_property(),
      {.name = "audio",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Writes the source's sound too."},
      segment_property(
          "Starts a new file at the first key frame after each multiple of these seconds."),
      flush_property("flush"),
      codec_property("codec",
                     "Encodes the video anew, as each of the encoder's properties does. Left out, "
                     "packets that the container holds are copied."),
  };
  for (const auto& more : {io::overwrite_properties(), encoder_properties()}) {
    specs.insert(specs.end(), more.begin(), more.end());
  }
  return specs;
}

void configure(const Properties& properties, Pins& pins) {
  const Container& container = VideoTarget(properties).widest_container();
  Pin& input = pins.inputs[0];
  input.codec =
      properties.has("codec") ? properties.text("codec") : codec_of_named_encoder(properties);
  if (input.codec.empty()) {
    input.codec = container.video.front();
    input.other_codecs.assign(container.video.begin(), container.video.end());
    if (container.holds("mjpeg")) input.other_codecs.emplace_back("jpeg");
    if (container.is_general) input.other_codecs.emplace_back(kAnyVideoCodec);
  }
  if (!container.holds(input.codec)) {
    throw Error("E206",
                fmt::format("{} cannot hold {}; it holds {}", container.name, input.codec,
                            fmt::join(container.video, ", ")),
                "Choose another codec, or write .mkv.");
  }
  read_encode_settings(properties, input.codec);
  if (properties.has("segment")) {
    input.encoder_defaults.set("keyframe_seconds", properties.number("segment"));
  }
  // AVI has no presentation times, so players show reordered pictures later than their sound.
  if (container.name == "avi") input.encoder_defaults.set("b_frames", int64_t{0});
  for (const PropertySpec& spec : encoder_properties()) {
    if (properties.has(spec.name)) {
      input.codec_properties.set(spec.name, properties.values().at(spec.name));
    }
  }
}

OutputNames outputs_of(const VideoTarget& target, const InputFile& input) {
  // Stills are the pictures of one video.
  OutputNames names{.are_shared = target.is_one_file() || input.kind == InputFile::Kind::Stills};
  if (target.is_stream()) return names;
  const FrameInfo& stream = input.frames.front().info;
  for (const Container* container : target.possible_containers(stream)) {
    (names.paths.empty() ? names.paths : names.alternatives)
        .push_back(target.path_for(stream, 0, *container));
  }
  return names;
}

bool has_finished(const VideoTarget& target, const InputFile& input) {
  const FrameInfo& stream = input.frames.front().info;
  for (const Container* container : target.possible_containers(stream)) {
    if (const auto count = io::marked_file_count(target.path_for(stream, 0, *container))) {
      for (uint64_t segment = 1; segment < *count; ++segment) {
        if (!io::is_whole_file(target.path_for(stream, segment, *container))) return false;
      }
      return true;
    }
    if (input.has_rival) break;
  }
  return false;
}

Facts probe(const Properties& properties) {
  const VideoTarget target(properties);
  return io::writer_facts(properties, {.outputs = std::bind_front(outputs_of, target)},
                          std::bind_front(has_finished, target));
}

int64_t nanoseconds(const Properties& properties, std::string_view name) {
  return properties.has(name) ? std::llround(properties.number(name) * 1e9) : 0;
}

Stages create(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  const VideoTarget target(properties);
  const auto place = [target](const FrameInfo& stream, const Packet& key, uint64_t number) {
    const Container& container =
        target.container_for(stream, codec_name(key.track->parameters->codec_id));
    return Destination{target.path_for(stream, number, container), std::string(container.muxer)};
  };
  return make_stages(make_write_step(
      {.segment_ns = nanoseconds(properties, "segment"),
       .flush_ns = nanoseconds(properties, "flush"),
       .sound = properties.flag("audio") && !target.widest_container().sound.empty(),
       .is_stream = target.is_stream(),
       .policy = io::overwrite_policy(setup),
       .place = place},
      setup));
}

const Registration kVideoWriter([](Registry& registry) {
  registry.add({.name = "VideoWriter",
                .category = Category::Sink,
                .help = "Writes each stream's video and sound to a file, which plays even if the "
                        "run is killed. Packets are copied where they can be, or else encoded.",
                .tags = {"function:write", "backend:cpu", "media:video", "format:encoded"},
                .pins = {.inputs = {{.name = "input",
                                     .kinds = {FrameKind::Encoded},
                                     .codec = "h264",
                                     .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .probe = probe,
                .create = create});
});

}  // namespace
}  // namespace framelane::video
