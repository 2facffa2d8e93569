#include <fmt/chrono.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "core/property_specs.h"
#include "core/text.h"
#include "framelane/module.h"
#include "modules/io/paths.h"
#include "modules/io/writer_properties.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/live/wall_clock.h"
#include "modules/video/record/moment.h"
#include "modules/video/record/recording_clock.h"
#include "modules/video/record/tree_layout.h"
#include "modules/video/write/container.h"
#include "modules/video/write/write_step.h"

namespace framelane::video {
namespace {

constexpr int64_t kLongestChunkMinutes = 60;
constexpr int64_t kOneChunk = UINT32_MAX;
/// Never reached, but unlike zero it lets a new size or codec start a file.
constexpr int64_t kEndlessSegmentNs = INT64_MAX;

/// The first stage. It ends a stream where the second must start a new file.
class StampStep final : public Step {
 public:
  StampStep(const RecordingClockOptions& options, bool may_break, bool sound)
      : options_(options), may_break_(may_break), sound_(sound) {}

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .takes_side_tracks = sound_};
  }

  void process(Frame frame, StepContext& context) override {
    Stream& stream = streams_.try_emplace(frame->info.stream, options_).first->second;
    stream.info = frame->info;
    for (const Packet& packet : stream.adapter.timed_packets_of(frame)) {
      if (packet.follows_jump) send(stream.clock.interrupt(), stream.info, context);
      send(stream.clock.stamp(packet), stream.info, context);
    }
  }

  /// A stream's clock outlasts its end, since a history sends each export as a stream.
  void on_event(const Event& event, StepContext& context) override {
    if (event.kind != EventKind::Flush && event.kind != EventKind::EndStream) return;
    const auto found = streams_.find(event.info.stream);
    if (found != streams_.end()) send(found->second.clock.interrupt(), found->second.info, context);
  }

  void finish(StepContext& context) override {
    for (auto& [id, stream] : streams_) send(stream.clock.interrupt(), stream.info, context);
  }

 private:
  struct Stream {
    explicit Stream(const RecordingClockOptions& options) : clock(options) {}
    RecordingClock clock;
    PacketAdapter adapter;
    FrameInfo info;
  };

  void send(std::vector<RecordingClock::Item> items, const FrameInfo& info,
            StepContext& context) const {
    for (RecordingClock::Item& item : items) {
      if (auto* packet = std::get_if<Packet>(&item)) {
        context.emit(to_frame(std::move(*packet), info));
      } else if (may_break_) {
        context.emit_event({EventKind::EndStream, info});
      }
    }
  }

  const RecordingClockOptions options_;
  const bool may_break_;
  const bool sound_;
  std::map<uint32_t, Stream> streams_;
};

bool names_one_file(const Properties& properties) {
  return lower_case(properties.text("baseFolder")).ends_with(".mp4");
}

int64_t segment_ns(const Properties& properties) {
  if (names_one_file(properties)) return 0;
  if (properties.has("segment")) return std::llround(properties.number("segment") * kSecondNs);
  const int64_t minutes = properties.integer("chunkTime");
  return minutes == kOneChunk ? kEndlessSegmentNs : minutes * 60 * kSecondNs;
}

RecordingClockOptions clock_options(const Properties& properties) {
  RecordingClockOptions options{.fps = static_cast<int>(properties.integer("fps")),
                                .is_even = !properties.flag("recordedTSBasedDTS"),
                                .segment_ns = segment_ns(properties)};
  if (const std::optional<Moment> start = read_moment(properties, "start")) {
    if (start->base != Moment::Base::Epoch) {
      throw Error("E690", "'start' is a number of seconds; expected a date",
                  "Give a local time such as 2025-12-25T18:00:00, or milliseconds since 1970.");
    }
    options.start_ns = start->offset_ns;
  }
  return options;
}

/// A recording is never replaced: one whose name is taken gets the next free millisecond.
std::string free_path(const std::filesystem::path& tree, int64_t epoch_ms) {
  std::error_code ignored;
  while (exists(symlink_status(tree / recording_path(epoch_ms), ignored))) epoch_ms += 1;
  return tree / recording_path(epoch_ms);
}

WriteOptions write_options(const StepSetup& setup, bool is_even) {
  const Properties& properties = setup.properties;
  const std::filesystem::path base = io::resolve_user_path(properties.text("baseFolder"));
  const bool is_one_file = names_one_file(properties);
  const auto place = [=, has_many_streams = setup.facts.stream_count > 1,
                      has_date = properties.flag("enableMetadata")](
                         const FrameInfo& stream, const Packet& key, uint64_t /*number*/) {
    const int64_t epoch_ms = (shown_at(key) + kNameRoundingNs) / kMillisecondNs;
    const std::filesystem::path tree =
        has_many_streams ? base / std::to_string(stream.stream) : base;
    Destination file{is_one_file ? base.native() : free_path(tree, epoch_ms), "mp4"};
    if (has_date)
      file.metadata["creation_time"] = fmt::format("{:%FT%TZ}", fmt::gmtime(epoch_ms / 1000));
    return file;
  };
  return {.segment_ns = is_even && !is_one_file ? kEndlessSegmentNs : segment_ns(properties),
          .flush_ns = std::llround(properties.number("syncTimeInSecs") * kSecondNs),
          .sound = properties.flag("audio") && !is_even,
          .policy =
              is_one_file ? io::overwrite_policy(setup) : OverwritePolicy{.exists = IfExists::Fail},
          .place = place};
}

Stages create(const StepSetup& setup) {
  const RecordingClockOptions clock = clock_options(setup.properties);
  WriteOptions files = write_options(setup, clock.is_even);
  auto stamp = std::make_unique<StampStep>(clock, !names_one_file(setup.properties), files.sound);
  return make_stages(std::move(stamp), make_write_step(std::move(files), setup));
}

void configure(const Properties& properties, Pins& pins) {
  io::resolve_user_path(properties.text("baseFolder"));
  clock_options(properties);
  const int64_t minutes = properties.integer("chunkTime");
  if (minutes > kLongestChunkMinutes && minutes != kOneChunk) {
    throw Error("E202", fmt::format("'chunkTime' is {}; expected 1 to 60 minutes", minutes),
                fmt::format("Give {} for one file, or set segment in seconds.", kOneChunk));
  }
  Pin& input = pins.inputs[0];
  const Container& mp4 = container_for_muxer("mp4");
  input.other_codecs.assign(mp4.video.begin(), mp4.video.end());
  input.other_codecs.insert(input.other_codecs.end(), {"jpeg", std::string(kAnyVideoCodec)});
  // Files start at key frames, as do seeks and each step of playing backwards.
  input.encoder_defaults.set("keyframe_seconds", 1.0);
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs = {
      {.name = "baseFolder",
       .default_value = std::string("./data/Mp4_videos/"),
       .help = "The root of the tree, or one file whose name ends in .mp4."},
      {.name = "chunkTime",
       .type = PropertyType::Int,
       .default_value = int64_t{1},
       .min = 1,
       .max = kOneChunk,
       .help = "The minutes in a file, up to 60, or 4294967295 for no limit."},
      segment_property("The seconds in a file, in place of chunkTime."),
      flush_property("syncTimeInSecs"),
      {.name = "start",
       .key_class = KeyClass::Derived,
       .help = "When the first picture was taken: a local time such as 2025-12-25T18:00:00, or "
               "milliseconds since 1970. Unset, it is the picture's own date, or else now."},
      flag_property("recordedTSBasedDTS", true,
                    "Keep the pictures' own spacing. With false, fps sets it."),
      {.name = "fps",
       .type = PropertyType::Int,
       .default_value = int64_t{30},
       .min = 1,
       .max = 120,
       .help = "The rate of pictures that have no times, or of all without recordedTSBasedDTS."},
      flag_property("audio", true, "Write the source's sound too."),
      flag_property("enableMetadata", true, "Put each file's start in its creation_time tag.")};
  std::ranges::move(io::overwrite_properties(), std::back_inserter(specs));
  return specs;
}

const Registration kMp4WriterSink([](Registry& registry) {
  registry.add({.name = "Mp4WriterSink",
                .category = Category::Sink,
                .help = "Records video to a dated tree of MP4 files, which play even if the run is "
                        "killed.",
                .tags = {"function:write", "function:encode", "backend:cpu", "media:video",
                         "media:file", "format:mp4", "format:h264"},
                .pins = {.inputs = {{.name = "input",
                                     .kinds = {FrameKind::Encoded},
                                     .codec = "h264",
                                     .memory = PinMemory::Host}}},
                .properties = properties(),
                .configure = configure,
                .create = create});
});

}  // namespace
}  // namespace framelane::video
