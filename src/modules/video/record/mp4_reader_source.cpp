#include <fmt/core.h>

#include <set>

#include "core/property_specs.h"
#include "framelane/module.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"
#include "modules/video/read/input_container.h"
#include "modules/video/record/playback_step.h"

namespace framelane::video {
namespace {

AVCodecID wanted_codec(const Properties& properties) {
  const std::string& format = properties.text("outputFormat");
  if (format == "any") return AV_CODEC_ID_NONE;
  return format == "h264" ? AV_CODEC_ID_H264 : AV_CODEC_ID_MJPEG;
}

PlaybackOptions playback_options(const Properties& properties) {
  const double follow_seconds = properties.number("reInitInterval");
  const bool loops = properties.flag("readLoop");
  return {.player = {.file = {.sound = properties.flag("audio"),
                              .autorotate = properties.flag("autorotate"),
                              .backwards = !properties.flag("direction"),
                              .codec = wanted_codec(properties)},
                     .lossless = properties.flag("lossless"),
                     .follows = follow_seconds > 0 && !loops},
          .range = read_range(properties, "start", "end"),
          .loops = loops,
          .realtime = properties.flag("realtime") || properties.flag("giveLiveTS"),
          .gives_live_times = properties.flag("giveLiveTS"),
          .follow_interval = std::chrono::duration<double>(follow_seconds)};
}

void configure(const Properties& properties, Pins& pins) {
  const PlaybackOptions options = playback_options(properties);
  const PlayerOptions& player = options.player;
  if (player.lossless && player.file.backwards) {
    throw Error("E206", "lossless copies packets, but only pictures can be played backwards",
                "Remove one of the two.");
  }
  if (player.file.codec == AV_CODEC_ID_MJPEG) {
    pins.outputs[0].codec = "jpeg";
    return;
  }
  const bool is_cut = (options.range.from || options.range.to) && !player.lossless;
  pins.outputs[0].must_decode = player.file.backwards || is_cut;
}

std::function<bool(const FileIdentity&)> identities_of(const Catalog& catalog) {
  auto known = std::make_shared<std::set<std::pair<uint64_t, uint64_t>>>();
  for (const Recording& recording : catalog.recordings()) {
    struct stat status {};
    if (stat(recording.path.c_str(), &status) == 0) known->emplace(status.st_dev, status.st_ino);
  }
  return [known](const FileIdentity& file) { return known->contains({file.device, file.inode}); };
}

/// A file that does not open fails by name when its turn comes.
void sample(const Recording& recording, bool is_only_file, Facts& facts) try {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(recording.path, ignored)) return;
  const DemuxerOptions file{.path = std::filesystem::path(".") / recording.path};
  const InputContainer container(file);
  if (!container.has_video()) return;
  const AVCodecParameters& codec = *container.video().codecpar;
  facts.width = codec.width;
  facts.height = codec.height;
  if (is_only_file) facts.codec = codec_name(codec.codec_id);
} catch (const Error&) {
  return;
}

Facts probe(const Properties& properties) {
  const std::string path = io::resolve_user_path(properties.text("videoPath"));
  const auto catalog = std::make_shared<const Catalog>(
      path, properties.flag("parseFS"),
      std::chrono::seconds(properties.integer("parseFSTimeoutDuration")));
  const PlayerOptions player = playback_options(properties).player;
  const std::vector<Recording>& recordings = catalog->recordings();
  if (recordings.empty() && (!player.follows || player.file.backwards)) {
    throw Error("E691", fmt::format("'{}' holds no recordings named YYYYMMDD/00HH/TIME.mp4", path),
                "Name one camera's folder. VideoReader reads a folder of other videos.");
  }
  Facts facts{.reads_file = identities_of(*catalog), .state = catalog};
  if (!recordings.empty()) {
    sample(catalog->named_file().value_or(recordings.front()),
           recordings.size() == 1 && !player.follows, facts);
  }
  return facts;
}

Stages create(const StepSetup& setup) {
  PlaybackOptions options = playback_options(setup.properties);
  options.stream = setup.first_stream;
  if (setup.frame_limit) options.player.budget = std::make_shared<uint64_t>(*setup.frame_limit);
  return make_stages(make_playback_step(*std::static_pointer_cast<const Catalog>(setup.facts.state),
                                        std::move(options)));
}

std::vector<PropertySpec> properties() {
  return {
      {.name = "videoPath",
       .key_class = KeyClass::Required,
       .help = "An MP4 file, or the root, a day or an hour of a tree of recordings."},
      {.name = "outputFormat",
       .type = PropertyType::Choice,
       .default_value = std::string("any"),
       .choices = {"any", "h264", "jpeg"},
       .choice_aliases = {{"", "any"}, {"encoded", "jpeg"}},
       .help = "The codec that the files must have. With h264, packets have start codes."},
      flag_property("parseFS", true, "Go on from a file of a tree to the others."),
      flag_property("direction", true, "With false, play backwards."),
      moment_property("start", "The earliest time to play"),
      moment_property("end", "The earliest time after those to play"),
      flag_property(
          "lossless", false,
          "Widen start and end to key frames, so that a writer copies and does not encode."),
      flag_property("readLoop", false, "Start again at the end, for ever."),
      {.name = "reInitInterval",
       .type = PropertyType::Float,
       .default_value = 0.0,
       .min = 0,
       .max = 86'400,
       .help = "At the end, look for new video after these seconds. With 0, stop."},
      {.name = "parseFSTimeoutDuration",
       .type = PropertyType::Int,
       .default_value = int64_t{15},
       .min = 0,
       .max = 86'400,
       .help = "The seconds that listing the tree may take; 0 for no limit."},
      flag_property("realtime", false, "Send the pictures at the pace that they were recorded at."),
      flag_property("giveLiveTS", false,
                    "Play in real time, with the clock's times as timestamps."),
      flag_property("audio", true, "Carry the sound along when playing forwards."),
      flag_property("autorotate", true,
                    "Turn the pictures upright by the rotation and mirror tag."),
      flag_property("bFramesEnabled", false, "Has no effect: B-frames are always understood.")};
}

const Registration kMp4ReaderSource([](Registry& registry) {
  registry.add({.name = "Mp4ReaderSource",
                .category = Category::Source,
                .help = "Plays an MP4 file or a tree of recordings, forwards or backwards.",
                .tags = {"function:read", "function:decode", "backend:cpu", "media:video",
                         "media:file", "format:mp4", "format:h264"},
                .pins = {.outputs = {{.name = "output",
                                      .kinds = {FrameKind::Encoded},
                                      .codec = std::string(kAnyVideoCodec),
                                      .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .probe = probe,
                .create = create});
});

}  // namespace
}  // namespace framelane::video
