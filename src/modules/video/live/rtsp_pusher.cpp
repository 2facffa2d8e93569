#include <algorithm>
#include <utility>

#include "framelane/module.h"
#include "modules/video/live/rtsp_sender.h"
#include "modules/video/read/pacer.h"
#include "modules/video/write/interleaver.h"

namespace framelane::video {
namespace {

constexpr int64_t kDefaultKbps = 2048;
/// A viewer who joins waits this long at most.
constexpr double kKeyFrameSeconds = 2;
/// Time lost beyond this is not made up for, since the burst would flood the receivers.
constexpr std::chrono::seconds kLongestCatchUp{1};

/// Hands packets, in real time, to a thread that sends them. So no trouble with the server holds
/// up the pipeline's other branches.
class RtspPusher final : public Step {
 public:
  explicit RtspPusher(const Properties& properties)
      : sound_(properties.flag("audio")), interleaver_(sound_), thread_(live_limits(properties)) {
    thread_.start([settings = RtspSettings{.title = properties.text("title"),
                                           .tcp = properties.flag("isTCP"),
                                           .sound = sound_},
                   address = rtsp_address(properties, "url"),
                   policy = link_policy(properties)](LiveThread& thread) {
      RtspSender(settings, Link(address, policy, thread), thread).run();
    });
  }

  StepTraits traits() const override {
    return {.kind = StepKind::Blocking, .takes_side_tracks = sound_};
  }

  void process(Frame frame, StepContext& context) override {
    check_stream(frame->info);
    for (const Packet& packet : adapter_.timed_packets_of(frame)) interleaver_.push(packet);
    pass_on(false, context);
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::Gap) return;
    pass_on(true, context);
    may_jump_ = true;
    if (event.kind == EventKind::EndStream && stream_ == event.info.stream) stream_.reset();
  }

  void finish(StepContext& context) override {
    pass_on(true, context);
    thread_.buffer().close();
    while (!thread_.has_ended() && !context.stop_requested()) thread_.sleep_for(kStopCheckInterval);
    thread_.stop();
    publish(context);
  }

 private:
  void check_stream(const FrameInfo& info) {
    if (std::exchange(stream_, info.stream).value_or(info.stream) == info.stream) return;
    throw FatalError("E676", "several streams arrive at once; an RTSP address carries one",
                     "Give each stream an RTSPPusher of its own, or read one file at a time.");
  }

  /// Packets are put in order before they are paced, or the muxer would send them in bursts.
  void pass_on(bool at_end, StepContext& context) {
    while (std::optional<Interleaver::Entry> entry = interleaver_.pop(at_end)) {
      if (entry->packet.is_video()) is_live_ = entry->packet.track->live;
      if (!is_live_) wait_until_due(decoded_at(entry->packet), context);
      if (context.stop_requested()) break;
      thread_.buffer().push({to_frame(std::move(entry->packet), {})});
    }
    publish(context);
  }

  void wait_until_due(int64_t time_ns, StepContext& context) {
    const auto wait = pacer_.due(time_ns) - Pacer::Clock::now();
    const bool leaps = std::exchange(may_jump_, false) && wait > kLongestCatchUp;
    if (leaps || wait < -kLongestCatchUp) pacer_.restart();
    const Pacer::Clock::time_point due = pacer_.due(time_ns);
    while (Pacer::Clock::now() < due && !context.stop_requested() && !thread_.has_ended()) {
      Pacer::nap_towards(due);
    }
  }

  void publish(StepContext& context) {
    if (thread_.publish(context) > 0 && !std::exchange(has_warned_, true)) {
      context.report({.severity = Severity::Warning,
                      .code = "W670",
                      .message = "frames come faster than the server takes them, so the oldest "
                                 "are dropped; --stats counts them",
                      .fix = "Send fewer bits a second, or enlarge the buffer."});
    }
    try {
      thread_.rethrow_failure();
    } catch (...) {
      throw FatalError(diagnose_current_exception());
    }
  }

  const bool sound_;
  PacketAdapter adapter_;
  Interleaver interleaver_;
  Pacer pacer_;
  bool is_live_ = false;
  bool may_jump_ = false;
  bool has_warned_ = false;
  std::optional<uint32_t> stream_;
  LiveThread thread_;
};

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> all{
      {.name = "url",
       .key_class = KeyClass::Required,
       .help = "Where on an RTSP server to publish, such as rtsp://server:8554/door."},
      {.name = "title", .default_value = std::string("stream"), .help = "The session's name."},
      {.name = "isTCP",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Sends over the TCP connection. With false it sends over UDP."},
      {.name = "encoderTargetKbps",
       .type = PropertyType::Int,
       .default_value = kDefaultKbps,
       .min = 100,
       .max = 50000,
       .help = "The kbit/s at which pixels are encoded. Packets are sent as they come."},
      {.name = "audio",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Sends the sound too."}};
  std::ranges::move(credential_properties(), std::back_inserter(all));
  std::ranges::move(link_properties(), std::back_inserter(all));
  return all;
}

void configure(const Properties& given, Pins& pins) {
  rtsp_address(given, "url");
  if (given.text("title").find_first_of("\r\n") != std::string::npos) {
    throw Error("E201", "'title' has several lines; expected one", "Remove the line breaks.");
  }
  Pin& input = pins.inputs[0];
  input.other_codecs.assign(kRtspCodecs.begin(), kRtspCodecs.end());
  input.other_codecs.emplace_back(kAnyVideoCodec);
  input.encoder_defaults.set("bitrate", std::to_string(given.integer("encoderTargetKbps")) + "k");
  input.encoder_defaults.set("keyframe_seconds", kKeyFrameSeconds);
  input.encoder_defaults.set("low_delay", true);
}

const Registration kRtspPusher([](Registry& registry) {
  registry.add(
      {.name = "RTSPPusher",
       .category = Category::Sink,
       .help = "Publishes a video on an RTSP server in real time, and reconnects when the server "
               "goes away. Pixels are encoded as H.264.",
       .tags = {"function:stream", "function:push", "backend:cpu", "media:video", "media:network",
                "format:h264", "format:rtsp"},
       .pins = {.inputs = {{.name = "input",
                            .kinds = {FrameKind::Encoded},
                            .codec = "h264",
                            .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = configure,
       .create = [](const StepSetup& setup) {
         return make_stages(std::make_unique<RtspPusher>(setup.properties));
       }});
});

}  // namespace
}  // namespace framelane::video
