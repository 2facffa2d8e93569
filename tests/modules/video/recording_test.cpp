// What the command line cannot reach: commands, events and timestamps.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "core/output_file.h"
#include "framelane/registry.h"
#include "live_packets.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/live/wall_clock.h"
#include "modules/video/record/player.h"
#include "modules/video/record/recording_clock.h"
#include "modules/video/record/tree_layout.h"
#include "support/recording_context.h"
#include "support/temp_folder.h"

namespace framelane::video {
namespace {

using ::testing::ElementsAre;
using Given = std::map<std::string, std::string>;
using Numbers = std::vector<int64_t>;

constexpr int64_t kFrameMs = 40;
constexpr int64_t kStartMs = 1'767'225'599'600;

Properties properties_of(const Given& given) {
  Properties properties;
  for (const auto& [name, value] : given) properties.set(name, value);
  return properties;
}

std::unique_ptr<Step> make_step(const std::string& type, const Given& given) {
  const ModuleSchema& schema = *Registry::shared().find(type);
  const Properties properties = schema.complete(properties_of(given));
  const Facts facts = schema.probe ? schema.probe(properties) : Facts{};
  return std::move(schema.create({.properties = properties, .facts = facts}).front());
}

/// Both ends are included, and either may be the greater.
Numbers count(int64_t first, int64_t last) {
  Numbers numbers{first};
  while (numbers.back() != last) numbers.push_back(numbers.back() + (last > first ? 1 : -1));
  return numbers;
}

/// Gathers the times of the shown pictures, in milliseconds, from one event to the next.
struct RunContext : testing::RecordingContext {
  std::vector<Numbers> runs{{}};

  void emit_on(int /*pin*/, Frame frame) override {
    if (!frame->info.auxiliary) runs.back().push_back(frame->info.timestamp_ns / kMillisecondNs);
  }
  void emit_event(Event event) override {
    events.push_back(std::move(event));
    if (!runs.back().empty()) runs.emplace_back();
  }

  /// The pictures' numbers, in the order that a decoder gives them.
  Numbers decoded(bool backwards = false) {
    Numbers numbers;
    for (Numbers& run : std::exchange(runs, {{}})) {
      std::ranges::sort(run);
      if (backwards) std::ranges::reverse(run);
      for (const int64_t time_ms : run) numbers.push_back((time_ms - kStartMs) / kFrameMs);
    }
    return numbers;
  }
};

/// Two files of 150 pictures, each with one key frame.
class Playback : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string command = fmt::format(
        "ffmpeg -nostdin -v error -f lavfi -i testsrc=size=32x32:rate=25:duration=6 -pix_fmt "
        "yuv420p -c:v libx264 -g 999 -sc_threshold 0 {}",
        (folder_ / "clip.mp4").native());
    if (std::system(command.c_str()) != 0) GTEST_SKIP() << "ffmpeg is missing";
    for (const int64_t start_ms : {kStartMs, kStartMs + 150 * kFrameMs}) {
      const std::filesystem::path path = folder_ / recording_path(start_ms);
      create_directories(path.parent_path());
      copy_file(folder_ / "clip.mp4", path);
    }
  }

  void open(Given given) {
    given["videoPath"] = folder_.path();
    step_ = make_step("Mp4ReaderSource", given);
  }

  void read_to_end() {
    while (step_->produce(context_)) {
    }
    EXPECT_TRUE(context_.failures.empty());
  }

  testing::TempFolder folder_;
  RunContext context_;
  std::unique_ptr<Step> step_;
};

TEST_F(Playback, FilesThatJoinNeedNoFlush) {
  open({});
  read_to_end();
  EXPECT_EQ(context_.events.size(), 2);
  EXPECT_EQ(context_.decoded(), count(0, 299));
}

TEST_F(Playback, BackwardsADecoderHoldsFewPictures) {
  open({{"direction", "false"}});
  read_to_end();
  for (const Numbers& run : context_.runs) EXPECT_LE(run.size(), 64);
  EXPECT_EQ(context_.decoded(true), count(299, 0));
}

TEST_F(Playback, SeeksToTheExactPictureBothWays) {
  std::mt19937 chance(1);
  for (const bool backwards : {false, true}) {
    for (const int64_t picture : Numbers{0, 149, 150, 299, static_cast<int64_t>(chance() % 300)}) {
      open({{"direction", backwards ? "false" : "true"}});
      for (int call = 0; call < picture % 7; ++call) step_->produce(context_);
      context_.decoded();
      const Given arguments{{"time", std::to_string(kStartMs + picture * kFrameMs)}};
      ASSERT_TRUE(step_->on_command({"seek", properties_of(arguments)}, context_));
      read_to_end();
      EXPECT_EQ(context_.decoded(backwards), count(picture, backwards ? 0 : 299));
    }
  }
  EXPECT_THROW(step_->on_command({"seek", {}}, context_), Error);
}

TEST_F(Playback, LiveTimesRiseFromNowBothWays) {
  for (const char* direction : {"true", "false"}) {
    const int64_t before = (wall_clock_now() / kMillisecondNs - kStartMs) / kFrameMs - 1;
    open({{"direction", direction}, {"giveLiveTS", "true"}, {"start", "5.88"}, {"end", "6.12"}});
    read_to_end();
    const Numbers numbers = context_.decoded();
    ASSERT_EQ(numbers.size(), 6);
    EXPECT_GE(numbers[0], before);
    EXPECT_TRUE(std::ranges::is_sorted(numbers));
    EXPECT_NEAR(numbers[5] - numbers[0], 5, 1);
  }
}

/// Groups of 10 pictures, in which each third is decoded ahead of the two before it.
class Queue : public ::testing::Test {
 protected:
  void feed_groups(int groups) {
    for (const int64_t end = next_ + int64_t{10} * groups; next_ < end; ++next_) {
      constexpr std::array kShown{0, 3, 1, 2, 6, 4, 5, 9, 7, 8};
      const int64_t shown = next_ / 10 * 10 + kShown[next_ % 10];
      Packet packet = made_up_packet(track_, {.pts = kStartMs + shown * kFrameMs,
                                              .dts = kStartMs + (next_ - 1) * kFrameMs,
                                              .key = next_ % 10 == 0});
      edit(packet).duration = kFrameMs;
      step_->process(to_frame(std::move(packet), {}), context_);
    }
  }

  void ask(int64_t first, int64_t end) {
    const Given range{{"start", std::to_string(kStartMs + first * kFrameMs)},
                      {"end", std::to_string(kStartMs + end * kFrameMs)}};
    ASSERT_TRUE(step_->on_command({"export", properties_of(range)}, context_));
  }

  const std::shared_ptr<const Track> track_ = made_up_track(AVMEDIA_TYPE_VIDEO);
  std::unique_ptr<Step> step_ = make_step("MultimediaQueueXform", {{"queueLength", "4000"}});
  RunContext context_;
  int64_t next_ = 0;
};

TEST_F(Queue, AnyRangeComesFromItsKeyFrameWithNoHole) {
  std::mt19937 chance(2);
  feed_groups(12);
  EXPECT_TRUE(context_.decoded().empty());
  for (int round = 0; round < 200; ++round) {
    const int64_t first = next_ - 100 + static_cast<int64_t>(chance() % 120);
    const int64_t end = first + 1 + static_cast<int64_t>(chance() % 30);
    ask(first, end);
    feed_groups(6);
    const int64_t last_anchor = (end - 1) / 10 * 10 + ((end - 1) % 10 + 2) / 3 * 3;
    ASSERT_EQ(context_.decoded(), count(first / 10 * 10, last_anchor)) << first << " " << end;
    ASSERT_EQ(context_.events.size(), 2 * (round + 1));
  }
  EXPECT_TRUE(context_.reports.empty());
}

TEST_F(Queue, ARequestProlongsTheExportAndStopEndsIt) {
  ask(0, 15);
  feed_groups(1);
  ask(5, 1000);
  feed_groups(2);
  EXPECT_TRUE(step_->on_command({"stop", {}}, context_));
  feed_groups(1);
  EXPECT_EQ(context_.decoded(), count(0, 29));
  EXPECT_EQ(context_.counts["exports"], 1);
}

TEST_F(Queue, ARangeThatHasLeftTheHistoryIsReported) {
  feed_groups(30);
  ask(0, 200);
  EXPECT_TRUE(context_.decoded().empty());
  ask(0, 210);
  EXPECT_EQ(context_.decoded(), count(200, 209));
  EXPECT_EQ(context_.reports.size(), 2);
}

/// The times of key frames as stamped, from kStartMs, with -1 for a break. -1 is a Flush in
/// `given`.
Numbers stamped(const RecordingClockOptions& options, int64_t base_ms, const Numbers& given) {
  const auto track = made_up_track(AVMEDIA_TYPE_VIDEO);
  RecordingClock clock(options);
  Numbers times;
  for (const int64_t time_ms : given) {
    const Packet key = made_up_packet(track, {.pts = base_ms + time_ms, .key = true});
    for (const auto& item : time_ms < 0 ? clock.interrupt() : clock.stamp(key)) {
      const auto* packet = std::get_if<Packet>(&item);
      times.push_back(packet != nullptr ? shown_at(*packet) / kMillisecondNs - kStartMs : -1);
    }
  }
  return times;
}

TEST(RecordingClock, BreaksAtALossOrAClockSetBackButNotForASlowCamera) {
  EXPECT_THAT(stamped({}, kStartMs, {0, 5000, -1, 5500, -1, 9000, 100, 9'000'000}),
              ElementsAre(0, 5000, 5500, -1, 9000, -1, 100, -1, 9'000'000));
}

TEST(RecordingClock, PicturesWithNoTimesGoByTheRate) {
  EXPECT_THAT(stamped({.start_ns = kStartMs * kMillisecondNs, .fps = 10}, 0, {0, 0, 0}),
              ElementsAre(0, 100, 200));
}

TEST(Recorder, OutlivesTheRemovalOfItsEmptyFolder) {
  const testing::TempFolder folder;
  const auto file = OutputFile::open(folder / "day/hour/1.mp4", {});
  std::error_code is_not_empty;
  std::filesystem::remove(folder / "day/hour", is_not_empty);
  file->commit();
  EXPECT_TRUE(exists(folder / "day/hour/1.mp4"));
}

}  // namespace
}  // namespace framelane::video
