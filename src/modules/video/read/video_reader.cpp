#include <fmt/core.h>

#include <algorithm>

#include "core/property_specs.h"
#include "core/text.h"
#include "framelane/module.h"
#include "modules/io/find_files.h"
#include "modules/video/live/network_address.h"
#include "modules/video/live/network_source.h"
#include "modules/video/read/clip_source.h"
#include "modules/video/read/clock_time.h"

namespace framelane::video {
namespace {

constexpr size_t kUsualStreams = 16;
/// Each takes a descriptor, of which a process often has 1,024.
constexpr size_t kMostStreams = 512;

/// Zero for endless. `loop` is a count, or the switch that other readers have.
int64_t rounds_of(const Properties& properties) {
  const std::string loop = lower_case(properties.text("loop"));
  if (loop == "true" || loop == "endless") return 0;
  if (loop == "false") return 1;
  const PropertySpec count{.name = "loop", .type = PropertyType::Int, .min = 0, .max = 1e9};
  return std::get<int64_t>(count.coerce(loop));
}

ClipOptions clip_options(const Properties& properties) {
  const auto time = [&](const char* name) {
    return properties.has(name) ? std::optional(parse_clock_time(properties.text(name), name))
                                : std::nullopt;
  };
  ClipOptions clip{.range = {time("start"), time("end")},
                   .lossless = properties.flag("lossless"),
                   .every = static_cast<int>(properties.integer("every")),
                   .rounds = rounds_of(properties)};
  if (clip.range.from_ns == 0) clip.range.from_ns.reset();
  return clip;
}

/// Files that never end must all be open, or the later ones would never have their turn.
int streams_at_once(const Properties& properties, size_t files) {
  const bool is_endless = rounds_of(properties) == 0;
  const size_t usual = is_endless ? kMostStreams : kUsualStreams;
  const size_t most = properties.has("streams") ? properties.integer("streams") : usual;
  if (is_endless && most < files) {
    throw Error("E206",
                fmt::format("{} files loop for ever, but only {} are read at once", files, most),
                "Raise streams, name fewer files, or give loop a count.");
  }
  return static_cast<int>(std::min(most, files));
}

bool is_live(const Properties& properties) { return is_live_url(properties.text("path")); }

void check_live(const Properties& properties, const ClipOptions& clip) {
  const NetworkAddress address(properties.text("path"));
  if (!clip.range.from_ns && !clip.range.to_ns && clip.rounds == 1) return;
  throw Error("E206",
              fmt::format("start, end and loop are for files, but {} is live", address.shown()),
              "Leave them out. To take only part of a live stream, use --frames.");
}

void configure(const Properties& properties, Pins& pins) {
  const ClipOptions clip = clip_options(properties);
  if (is_live(properties)) check_live(properties, clip);
  const auto& [from_ns, to_ns] = clip.range;
  if (to_ns && *to_ns <= from_ns.value_or(0)) {
    throw Error("E206",
                fmt::format("end is {}, which is not after the start", properties.text("end")),
                "Give end as a time in the video, not as a length.");
  }
  if (clip.lossless && clip.every > 1) {
    throw Error("E206", "lossless keeps whole groups of pictures, but every leaves some out",
                "Remove one of the two.");
  }
  pins.outputs[0].must_decode = clip.every > 1 || ((from_ns || to_ns) && !clip.lossless);
}

Facts probe(const Properties& properties) {
  if (is_live(properties)) return {};
  const auto inputs = std::make_shared<const VideoInputs>(
      find_videos(properties.text("path"), properties.flag("recursive")));
  const ClipOptions clip = clip_options(properties);
  if (inputs->is_pipe && clip.rounds != 1) {
    throw Error("E206", "a pipe can be read only once, so it cannot loop",
                "Read from a file, or leave loop out.");
  }
  streams_at_once(properties, inputs->size());
  Facts facts = sample_videos(*inputs, clip);
  facts.state = inputs;
  if (inputs->files) add_selection_facts(facts, io::streams_of(inputs->files, inputs->is_pipe));
  return facts;
}

std::unique_ptr<Step> make_live_reader(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  return make_network_source({.url = properties.text("path"),
                              .sound = properties.flag("audio"),
                              .autorotate = properties.flag("autorotate"),
                              .every = clip_options(properties).every},
                             setup);
}

std::unique_ptr<Step> make_file_reader(const StepSetup& setup) {
  const Properties& properties = setup.properties;
  const auto& inputs = *std::static_pointer_cast<const VideoInputs>(setup.facts.state);
  ClipOptions clip = clip_options(properties);
  const bool lingers =
      properties.flag("linger") && inputs.size() == 1 && !inputs.is_pipe && clip.rounds == 1;
  if (setup.frame_limit) clip.budget = std::make_shared<uint64_t>(*setup.frame_limit);
  return make_clip_source({.inputs = inputs,
                           .selection = InputSelection::of(setup, inputs.size()),
                           .clip = std::move(clip),
                           .streams = streams_at_once(properties, inputs.size()),
                           .first_stream = setup.first_stream,
                           .sound = properties.flag("audio"),
                           .autorotate = properties.flag("autorotate"),
                           .realtime = properties.flag("realtime"),
                           .linger = lingers,
                           .timeout_seconds = properties.number("timeout")});
}

Stages create(const StepSetup& setup) {
  return make_stages(is_live(setup.properties) ? make_live_reader(setup) : make_file_reader(setup));
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs{
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A file, a folder, a glob (** recurses), - for standard input, or a URL."},
      io::recursive_property(),
      flag_property("autorotate", true,
                    "Turn the pictures upright by the rotation and mirror tag."),
      flag_property("audio", true, "Carry the sound along, for a writer to keep."),
      {.name = "start",
       .key_class = KeyClass::Derived,
       .help = "Where to begin, in seconds or [hh:]mm:ss.f from the first picture."},
      {.name = "end",
       .key_class = KeyClass::Derived,
       .help = "The first time that is left out, counted as start is."},
      flag_property(
          "lossless", false,
          "Widen start and end to key frames, so that a writer copies and does not encode."),
      {.name = "every",
       .type = PropertyType::Int,
       .default_value = int64_t{1},
       .min = 1,
       .max = 1e6,
       .help = "Send the first picture, and then each that is this many on."},
      {.name = "loop",
       .default_value = std::string("1"),
       .help = "How many times to play each file; 0, true or endless plays it for ever."},
      flag_property("realtime", false, "Send the pictures at the pace of their timestamps."),
      flag_property(
          "linger", false,
          "Let a Display seek: wait at the end of a single file until it has been shown."),
      {.name = "streams",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .max = kMostStreams,
       .help = "How many files are read at once. Unset, up to 16, or all if they loop for ever."},
  };
  std::ranges::move(network_source_properties(), std::back_inserter(specs));
  return specs;
}

const Registration kVideoReader([](Registry& registry) {
  registry.add({.name = "VideoReader",
                .category = Category::Source,
                .help =
                    "Reads videos as packets, with their sound, one stream a file. A decoder is "
                    "inserted where pixels are wanted.",
                .tags = {"function:read", "backend:cpu", "media:video", "format:encoded"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Encoded},
                                      .codec = std::string(kAnyVideoCodec),
                                      .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .probe = probe,
                .create = create,
                .selects_inputs = true});
});

}  // namespace
}  // namespace framelane::video
