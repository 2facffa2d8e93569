#include "modules/video/live/network_source.h"

#include <algorithm>
#include <array>
#include <utility>

#include "modules/video/live/link.h"
#include "modules/video/live/live_source.h"
#include "modules/video/live/wall_clock.h"
#include "modules/video/read/demuxer.h"

namespace framelane::video {
namespace {

/// FFmpeg reads ahead until it knows every track, and for this long if one stays silent.
constexpr std::chrono::microseconds kLongestAnalysis = std::chrono::seconds(3);
constexpr std::chrono::seconds kUsualKeyFrameWait{5};
/// Holds a large key frame, which arrives over UDP all at once.
constexpr int kSocketBufferBytes = 4 << 20;

/// Runs on the receiving thread.
class Receiver {
 public:
  Receiver(NetworkSourceOptions options, Link link, FrameInfo stream, LiveThread& thread)
      : options_(std::move(options)),
        link_(std::move(link)),
        next_(std::move(stream)),
        thread_(thread) {}

  void run(bool ends_with_stream) {
    while (true) {
      std::optional<Demuxer> demuxer;
      std::string failure = "the server has ended the stream";
      bool has_ended = false;
      try {
        receive(demuxer);
        has_ended = ends_with_stream && next_.index > 0;
      } catch (const Error& error) {
        failure = error.what();
      }
      const bool is_over = has_ended || thread_.stop_requested();
      const auto pause = is_over ? LiveClock::duration{} : link_.note_failure(failure);
      link_.expect_goodbye();
      demuxer.reset();
      if (is_over || !thread_.sleep_for(pause)) return;
    }
  }

 private:
  DemuxerOptions demuxer_options() {
    Options settings = link_.options(options_.tcp);
    settings["analyzeduration"] = std::to_string(kLongestAnalysis.count());
    settings["fpsprobesize"] = "5";
    settings["buffer_size"] = std::to_string(kSocketBufferBytes);
    settings["allowed_media_types"] = options_.sound ? "video+audio" : "video";
    return {.path = link_.url(),
            .is_url = true,
            .options = std::move(settings),
            .sound = options_.sound,
            .adjust_track =
                [this](Track& track) {
                  track.live = true;
                  track.autorotate = options_.autorotate;
                  track.every = options_.every;
                },
            .should_give_up = link_.watchdog()};
  }

  /// One session, to its end.
  void receive(std::optional<Demuxer>& demuxer) {
    const int64_t asked_ns = wall_clock_now();
    link_.expect_progress(kLongestAnalysis);
    demuxer.emplace(demuxer_options());
    // The first packets have waited for the analysis.
    const int64_t earliest_ns =
        wall_clock_now() - std::chrono::nanoseconds(kLongestAnalysis).count();
    clock_.restart(std::max(asked_ns, earliest_ns));
    gate_.close();
    key_frame_due_ = LiveClock::now() + kUsualKeyFrameWait;
    link_.expect_progress();
    while (!thread_.stop_requested()) {
      const std::optional<Packet> packet = demuxer->read();
      if (!packet) return;
      pass_on(clock_.stamp(*packet, wall_clock_now()));
    }
  }

  void pass_on(Packet packet) {
    const bool is_video = packet.is_video();
    const bool is_first = gate_.is_closed();
    if (is_video) link_.expect_progress();
    if (is_video ? !gate_.admits(packet) : is_first) return warn_if_no_key_frame_comes();
    if (is_first) link_.note_success();
    thread_.buffer().push({.frame = to_frame(std::move(packet), next_), .follows_jump = is_first});
    next_.index += is_video ? 1 : 0;
  }

  void warn_if_no_key_frame_comes() {
    if (!gate_.is_closed() || LiveClock::now() < key_frame_due_) return;
    key_frame_due_ = LiveClock::time_point::max();
    thread_.report({.severity = Severity::Warning,
                    .code = "W678",
                    .location = {.path = next_.source->path},
                    .message = "packets arrive, but no key frame to start at; still waiting",
                    .fix = "Shorten the sender's key frame interval."});
  }

  const NetworkSourceOptions options_;
  Link link_;
  FrameInfo next_;
  LiveThread& thread_;
  WallClock clock_;
  KeyFrameGate gate_;
  LiveClock::time_point key_frame_due_;
};

}  // namespace

bool is_live_url(const std::string& path) {
  constexpr std::array kSchemes{"rtsp", "rtsps", "rtmp", "rtmps", "srt", "rtp", "udp", "tcp"};
  return std::ranges::count(kSchemes, scheme_of(path)) > 0;
}

std::vector<PropertySpec> network_source_properties() { return link_properties(); }

std::unique_ptr<Step> make_network_source(NetworkSourceOptions options, const StepSetup& setup) {
  const NetworkAddress address(options.url, options.user, options.password);
  const LinkPolicy policy = link_policy(setup.properties);
  const FrameInfo stream{.stream = setup.first_stream,
                         .source = std::make_shared<Source>(address.as_source())};
  return make_live_source(
      stream, live_limits(setup.properties), [=, options = std::move(options)](LiveThread& thread) {
        Receiver(options, Link(address, policy, thread), stream, thread).run(policy.attempts == 0);
      });
}

}  // namespace framelane::video
