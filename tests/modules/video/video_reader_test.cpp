#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "framelane/registry.h"
#include "modules/video/av/packet_times.h"
#include "support/recording_context.h"
#include "support/temp_folder.h"

namespace framelane::video {
namespace {

using ::testing::ElementsAre;
using Given = std::map<std::string, std::string>;

constexpr int64_t kMillisecond = 1'000'000;
constexpr int64_t kFrameNs = 40 * kMillisecond;
constexpr int kFrames = 50;

class VideoReader : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!ffmpeg("-version > /dev/null")) GTEST_SKIP() << "ffmpeg is missing";
  }

  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  static bool shell(const std::string& command) { return std::system(command.c_str()) == 0; }

  static bool ffmpeg(const std::string& arguments) {
    return shell("ffmpeg -nostdin -v error " + arguments);
  }

  /// Two seconds, with B-frames and a key frame each 0.4 s.
  std::string make(const std::string& name, const std::string& options = "") {
    std::string path = folder_ / name;
    EXPECT_TRUE(ffmpeg(fmt::format(
        "-f lavfi -i testsrc=size=64x64:rate=25:duration=2 -f lavfi -i sine=duration=2 -pix_fmt "
        "yuv420p -c:v libx264 -g 10 -bf 3 -b_strategy 0 -sc_threshold 0 {} {}",
        options, path)));
    return path;
  }

  Facts open(const Given& given) {
    const ModuleSchema& schema = *Registry::shared().find("VideoReader");
    Properties properties;
    for (const auto& [name, value] : given) properties.set(name, value);
    properties = schema.complete(properties);
    Facts facts = schema.probe(properties);
    step_ = std::move(schema.create({.properties = properties, .facts = facts}).front());
    context_ = {};
    return facts;
  }

  void read_to_end() {
    while (step_->produce(context_)) {
    }
    EXPECT_TRUE(context_.failures.empty());
  }

  std::vector<Packet> packets(bool video) const {
    std::vector<Packet> found;
    for (const Frame& frame : context_.frames) {
      if (frame->find<Packet>()->is_video() == video) found.push_back(*frame->find<Packet>());
    }
    return found;
  }

  /// In decoding order.
  std::vector<int64_t> shown_times() const {
    std::vector<int64_t> times;
    for (const Packet& packet : packets(true)) {
      if (!packet.is_hidden()) times.push_back(shown_at(packet));
    }
    return times;
  }

  /// When each picture that a decoder makes of the packets is shown.
  std::vector<double> decoded_seconds() const {
    const ModuleSchema& schema = *Registry::shared().find("VideoDecode");
    const Stages decoder = schema.create({.properties = schema.complete({})});
    testing::RecordingContext decoded;
    for (const Frame& frame : context_.frames) decoder[0]->process(frame, decoded);
    decoder[0]->finish(decoded);
    std::vector<double> times;
    times.reserve(decoded.frames.size());
    for (const Frame& frame : decoded.frames) {
      times.push_back(static_cast<double>(frame->info.timestamp_ns) / 1e9);
    }
    return times;
  }

  /// Sorted, and checked to be `count` pictures with no gap. Returns the first.
  int64_t expect_even_times(int count, int64_t step_ns = kFrameNs) const {
    std::vector<int64_t> times = shown_times();
    std::ranges::sort(times);
    EXPECT_EQ(times.size(), count);
    for (int64_t number = 0; number < std::ssize(times); ++number) {
      EXPECT_EQ(times[number], times[0] + number * step_ns) << number;
    }
    return times.empty() ? 0 : times[0];
  }

  void expect_rising_decoding_times(bool video) const {
    int64_t last = INT64_MIN;
    for (const Packet& packet : packets(video)) {
      EXPECT_GT(packet.data->dts, std::exchange(last, packet.data->dts));
      EXPECT_LE(packet.data->dts, packet.data->pts);
      EXPECT_GT(packet.data->duration, 0);
    }
  }

  void expect_sound_to_cover(int64_t from_ns, int64_t to_ns) const {
    const std::vector<Packet> sound = packets(false);
    ASSERT_FALSE(sound.empty());
    EXPECT_LT(std::abs(shown_at(sound.front()) - from_ns), kFrameNs);
    EXPECT_LT(std::abs(shown_until(sound.back()) - to_ns), kFrameNs);
    for (size_t next = 1; next < sound.size(); ++next) {
      EXPECT_LT(std::abs(shown_at(sound[next]) - shown_until(sound[next - 1])), kFrameNs) << next;
    }
  }

  std::vector<EventKind> events() const {
    std::vector<EventKind> kinds;
    kinds.reserve(context_.events.size());
    for (const Event& event : context_.events) kinds.push_back(event.kind);
    return kinds;
  }

  testing::TempFolder folder_;
  testing::RecordingContext context_;
  std::unique_ptr<Step> step_;
};

TEST_F(VideoReader, EveryContainerGivesTheTimesThatMp4Has) {
  for (const std::string codec : {"h264", "hevc"}) {
    const std::string original =
        make(codec + ".mp4", codec == "hevc" ? "-c:v libx265 -x265-params log-level=none" : "");
    open({{"path", original}});
    read_to_end();
    const std::vector<int64_t> expected = shown_times();
    ASSERT_FALSE(std::ranges::is_sorted(expected));
    for (const std::string& extension : std::vector<std::string>{codec, "mkv", "ts", "avi"}) {
      if (extension == "avi" && codec == "hevc") continue;
      SCOPED_TRACE(fmt::format("{} in {}", codec, extension));
      const std::string name = fmt::format("{}.{}", codec, extension);
      const std::string path = extension == "avi" ? make(name) : std::string(folder_ / name);
      ASSERT_TRUE(extension == "avi" ||
                  ffmpeg(fmt::format("-i {} -an -c copy {}", original, path)));
      open({{"path", path}});
      read_to_end();
      std::vector<int64_t> times = shown_times();
      for (int64_t& time : times) time -= shown_times().front();
      EXPECT_EQ(times, expected);
      expect_rising_decoding_times(true);
      EXPECT_EQ(av_q2d(packets(true)[0].track->frame_rate), 25);
    }
  }
}

TEST_F(VideoReader, DecodedPicturesHaveTheTimesThatFfprobeGives) {
  const std::string uneven =
      "-an -vf 'settb=1/1000,setpts=7000+N*(N+20)' -fps_mode passthrough -enc_time_base 1/1000";
  const std::string edited = folder_ / "edited.mp4";
  ASSERT_TRUE(ffmpeg(fmt::format("-ss 0.5 -i {} -c copy {}", make("whole.mp4"), edited)));
  for (const std::string& path :
       {make("a.mp4", uneven), make("a.mkv", uneven), make("a.ts", uneven), edited}) {
    SCOPED_TRACE(path);
    ASSERT_TRUE(shell(fmt::format(
        "ffprobe -v error -select_streams v -show_entries frame=pts_time -of default=nw=1:nk=1 "
        "{0} > {0}.txt",
        path)));
    std::ifstream listed(path + ".txt");
    const std::vector<double> expected(std::istream_iterator<double>(listed), {});
    ASSERT_GT(expected.size(), kFrames / 2);
    open({{"path", path}, {"audio", "false"}});
    read_to_end();
    EXPECT_THAT(decoded_seconds(), ::testing::Pointwise(::testing::DoubleNear(1e-6), expected));
  }
}

TEST_F(VideoReader, DescribesTheVideoAndAllItsSound) {
  const std::string path =
      make("a.mkv", "-map 0 -map 1 -map 1 -aspect 2 -metadata:s:a:1 language=fin");
  const Facts facts = open({{"path", path}, {"start", "1"}, {"every", "5"}, {"loop", "3"}});
  EXPECT_EQ(std::tuple(facts.width, facts.height, facts.codec), std::tuple(64, 64, "h264"));
  EXPECT_NEAR(facts.frame_count.value_or(0), 15, 1);
  read_to_end();
  expect_even_times(15, 5 * kFrameNs);
  const Track& video = *packets(true)[0].track;
  EXPECT_EQ(av_q2d(video.parameters->sample_aspect_ratio), 2);
  EXPECT_EQ(av_q2d(video.frame_rate), 5);
  ASSERT_EQ(video.side_tracks.size(), 2);
  EXPECT_EQ(video.side_tracks[1]->metadata.at("language"), "fin");

  EXPECT_FALSE(open({{"path", path}, {"loop", "0"}}).frame_count);
  open({{"path", path}, {"audio", "false"}});
  read_to_end();
  EXPECT_TRUE(packets(false).empty());
}

TEST_F(VideoReader, SoundIsTrimmedToTheRangeAndFollowsTheRounds) {
  for (const char* name : {"a.mp4", "a.mkv", "a.ts", "a.avi"}) {
    SCOPED_TRACE(name);
    const std::string path = make(name);
    for (const int rounds : {1, 3}) {
      open({{"path", path}, {"start", "0.5"}, {"end", "1.3"}, {"loop", std::to_string(rounds)}});
      read_to_end();
      const int64_t first = expect_even_times(20 * rounds);
      expect_sound_to_cover(first, first + kFrameNs * 20 * rounds);
      expect_rising_decoding_times(false);
      const auto turns = [](const Packet& packet) {
        return packet.follows_jump && packet.is_key();
      };
      EXPECT_EQ(std::ranges::count_if(packets(true), turns), rounds - 1);
      EXPECT_EQ(std::ranges::count(events(), EventKind::Flush), 0);
    }
  }
}

TEST_F(VideoReader, WholeRoundsAndJoinedStreamsGoOnWithoutAGap) {
  open({{"path", make("a.mp4")}, {"loop", "3"}});
  read_to_end();
  expect_sound_to_cover(expect_even_times(3 * kFrames), kFrameNs * 3 * kFrames);
  expect_rising_decoding_times(true);

  const std::string part = make("part.ts");
  std::ofstream(folder_ / "joined.ts")
      << std::ifstream(part).rdbuf() << std::ifstream(part).rdbuf();
  open({{"path", folder_ / "joined.ts"}});
  read_to_end();
  const std::vector<int64_t> times = shown_times();
  ASSERT_EQ(times.size(), 2 * kFrames);
  EXPECT_LT(std::abs(times[kFrames] - times[0] - kFrames * kFrameNs), kFrameNs);
  expect_sound_to_cover(times[0], std::ranges::max(times) + kFrameNs);
  expect_rising_decoding_times(true);
  expect_rising_decoding_times(false);
}

TEST_F(VideoReader, SeeksBothWaysToTheExactPicture) {
  for (const char* name : {"a.mp4", "a.webm", "a.ts", "a.h264"}) {
    SCOPED_TRACE(name);
    open({{"path",
           make(name, name == std::string("a.webm") ? "-c:v libvpx -deadline realtime" : "")}});
    while (shown_times().empty()) step_->produce(context_);
    const int64_t start = shown_times()[0];
    for (const int number : {33, 7, 20, 0}) {
      context_ = {};
      Command seek{.name = "seek"};
      seek.arguments.set("time", number * 0.04);
      ASSERT_TRUE(step_->on_command(seek, context_));
      while (shown_times().size() < 12) step_->produce(context_);
      EXPECT_THAT(events(), ElementsAre(EventKind::Flush));
      EXPECT_TRUE(packets(true)[0].is_key());
      EXPECT_EQ(packets(true)[0].data->pts,
                to_ticks(start + number / 10 * 10 * kFrameNs, packets(true)[0].track->time_base));
      EXPECT_EQ(std::ranges::min(shown_times()), start + number * kFrameNs);
    }
  }
}

TEST_F(VideoReader, FilesTakeTurnsAndMakeRoomForTheNext) {
  for (const char* name : {"1.mp4", "2.mp4", "3.mp4"}) make(name, "-an -frames:v 3");
  EXPECT_EQ(open({{"path", folder_.path()}, {"streams", "2"}}).stream_count, 3);
  read_to_end();
  std::vector<uint32_t> streams;
  streams.reserve(context_.frames.size());
  for (const Frame& frame : context_.frames) streams.push_back(frame->info.stream);
  EXPECT_THAT(streams, ElementsAre(0, 1, 0, 1, 0, 1, 2, 2, 2));
  EXPECT_EQ(context_.frames.back()->info.source->name, "3");
  EXPECT_EQ(packets(true)[0].track->streams_at_once, 2);
  EXPECT_EQ(std::ranges::count(events(), EventKind::BeginStream), 3);
  EXPECT_EQ(std::ranges::count(events(), EventKind::EndStream), 3);
}

}  // namespace
}  // namespace framelane::video
