#include <gtest/gtest.h>

#include <random>

#include "live_packets.h"
#include "modules/video/live/link.h"
#include "modules/video/live/wall_clock.h"

namespace framelane::video {
namespace {

using namespace std::chrono_literals;

TEST(NetworkAddress, FindsTheHostAmongUnescapedMarks) {
  const std::pair<const char*, const char*> cases[] = {
      {"RTSP://cam", "rtsp://cam"},
      {"rtsp://me:p@ss@cam:554/a", "rtsp://cam:554/a"},
      {"rtsp://me:p@s/s#?@cam/a", "rtsp://cam/a"},
      {"rtsp://me:123/x@10.0.0.1/a", "rtsp://10.0.0.1/a"},
      {"rtsp://me:pw@10.0.0.1/a@b", "rtsp://10.0.0.1/a@b"},
      {"rtsp://me:pw@[::1]:554/front door", "rtsp://[::1]:554/front%20door"},
      {"rtsp://cam/user=me&password=pw&channel=1", "rtsp://cam/user=me&password=***&channel=1"},
      {"udp://:1234", "udp://:1234"}};
  for (const auto& [given, shown] : cases) EXPECT_EQ(NetworkAddress(given).shown(), shown);
}

TEST(NetworkAddress, EscapesCredentialsOnce) {
  EXPECT_EQ(NetworkAddress("rtsp://me:a%2Fb%zz%@cam").with_credentials(),
            "rtsp://me:a%2Fb%25zz%25@cam");
  EXPECT_EQ(NetworkAddress("rtsp://me:old@cam", "", "%2F\r\n").with_credentials(),
            "rtsp://me:%252F%0D%0A@cam");
}

TEST(NetworkAddress, RefusesWhatNamesNoServer) {
  for (const char* url : {"", "cam/a", "rtsp://", "rtsp:///a", "rtsp://:554", "rtsp://cam:65536",
                          "rtsp://me:pw", "rtsp://me:pw@"}) {
    EXPECT_THROW(NetworkAddress{url}, Error) << url;
  }
}

TEST(LinkPolicy, DoublesThePauseUpToItsCap) {
  const LinkPolicy policy{.longest_delay = 3s};
  EXPECT_EQ(policy.delay_after(1), 250ms);
  EXPECT_EQ(policy.delay_after(4), 2s);
  EXPECT_EQ(policy.delay_after(5), 3s);
  EXPECT_EQ(policy.delay_after(INT64_MAX), 3s);
}

constexpr int64_t kMillisecond = 1'000'000;
constexpr int64_t kStartMs = 1'800'000'000'000;

/// Stamps packets whose times are in milliseconds, and gives results since kStartMs.
class WallClockTest : public ::testing::Test {
 protected:
  void restart(int64_t at_ms) { clock.restart((kStartMs + at_ms) * kMillisecond); }
  int64_t shown(const std::shared_ptr<const Track>& track, const MadeUpPacket& packet,
                int64_t arrival_ms) {
    const int64_t arrival_ns = (kStartMs + arrival_ms) * kMillisecond;
    return clock.stamp(made_up_packet(track, packet), arrival_ns).data->pts - kStartMs;
  }

  WallClock clock;
  const std::shared_ptr<const Track> video = made_up_track(AVMEDIA_TYPE_VIDEO);
  const std::shared_ptr<const Track> sound = made_up_track(AVMEDIA_TYPE_AUDIO);
};

TEST_F(WallClockTest, KeepsSpacingOrderAndSoundThroughJitter) {
  restart(0);
  EXPECT_EQ(shown(video, {.pts = 540, .dts = 500}, 100), 40);
  EXPECT_EQ(shown(sound, {.pts = 510}, 400), 10);
  EXPECT_EQ(shown(video, {.pts = 620, .dts = 540}, 401), 120);
  EXPECT_EQ(shown(video, {.pts = 580, .dts = 580}, 402), 80);
}

TEST_F(WallClockTest, RisesThoughTheSystemClockIsSetBack) {
  restart(0);
  EXPECT_EQ(shown(video, {.pts = 0}, 0), 0);
  restart(-3'600'000);
  EXPECT_EQ(shown(video, {.pts = 0}, -3'600'000), 1);
  EXPECT_EQ(shown(video, {.pts = 40}, -3'599'960), 41);
}

TEST_F(WallClockTest, FollowsTheSystemClockAheadAtTheNextKeyFrame) {
  constexpr int64_t kDay = 86'400'000;
  restart(0);
  shown(video, {.pts = 0, .key = true}, 0);
  EXPECT_EQ(shown(video, {.pts = 40}, kDay + 40), 40);
  EXPECT_EQ(shown(video, {.pts = 80, .key = true}, kDay + 80), kDay + 80);
  EXPECT_EQ(shown(sound, {.pts = 90}, kDay + 95), kDay + 90);
  EXPECT_EQ(shown(video, {.pts = 120}, kDay + 130), kDay + 120);
}

TEST_F(WallClockTest, TellsAPauseFromAResetOfTheSendersClock) {
  restart(0);
  shown(video, {.pts = 0}, 0);
  EXPECT_EQ(shown(video, {.pts = 60'000}, 60'005), 60'000);
  EXPECT_EQ(shown(video, {.pts = 9'000'000}, 60'045), 60'045);
  EXPECT_EQ(shown(video, {.pts = 7}, 60'085), 60'085);
  EXPECT_EQ(shown(video, {.pts = 47}, 60'300), 60'125);
}

TEST_F(WallClockTest, FollowsOurClockForADay) {
  for (const int64_t step_ms : {9'998, 10'002}) {
    clock = {};
    restart(0);
    int64_t last = 0;
    for (int64_t step = 0; step <= 8640; ++step) {
      last = shown(video, {.pts = step * step_ms}, step * 10'000);
    }
    EXPECT_NEAR(last, 86'400'000, 1100);
  }
}

TEST_F(WallClockTest, RisesWhateverTheSenderSays) {
  std::mt19937 random(1);
  int64_t last = INT64_MIN;
  int64_t time = 0;
  for (int64_t step = 0; step < 5000; ++step) {
    if (step % 500 == 0) restart(step * 40);
    const auto range = int64_t{1} << (random() % 20);
    time += static_cast<int64_t>(random() % (2 * range)) - range;
    const int64_t stamped = shown(video, {.pts = time}, step * 40);
    ASSERT_GT(stamped, last) << step;
    last = stamped;
  }
}

}  // namespace
}  // namespace framelane::video
