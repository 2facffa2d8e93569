#include <gmock/gmock.h>

#include "modules/video/camera/camera_packets.h"
#include "modules/video/camera/capture_clock.h"

namespace framelane::video {
namespace {

using namespace std::chrono_literals;
using Bytes = std::vector<uint8_t>;

constexpr std::chrono::nanoseconds kEpoch = 1'700'000'000s;

TEST(CaptureClock, KeepsTheDriversIntervalsWhateverTheDelay) {
  CaptureClock clock;
  EXPECT_EQ(clock.wall_time_ns(99s, {100s, kEpoch}), (kEpoch - 1s).count());
  EXPECT_EQ(clock.wall_time_ns(99040ms, {103s, kEpoch + 3007ms}), (kEpoch - 960ms).count());
}

TEST(CaptureClock, FollowsTheWallClockAheadButNeverBack) {
  CaptureClock clock;
  clock.wall_time_ns(100s, {100s, kEpoch});
  EXPECT_EQ(clock.wall_time_ns(101s, {101s, kEpoch - 1h}), (kEpoch + 1s).count());
  EXPECT_EQ(clock.wall_time_ns(102s, {102s, kEpoch + 1h}), (kEpoch + 1h).count());
}

TEST(CaptureClock, MendsMissingAbsurdAndRepeatedTimes) {
  CaptureClock clock;
  EXPECT_EQ(clock.wall_time_ns({}, {100s, kEpoch}), kEpoch.count());
  EXPECT_EQ(clock.wall_time_ns(0s, {101s, kEpoch + 1s}), (kEpoch + 1s).count());
  EXPECT_EQ(clock.wall_time_ns(101s, {102s, kEpoch + 2s}), (kEpoch + 1s + 1us).count());
}

CameraPackets packets_of(std::string_view codec) {
  const Encoding encoding{.codec = codec};
  return CameraPackets(make_camera_track({.encoding = &encoding}, 30));
}

TEST(CameraPackets, HeadersInABufferOfTheirOwnJoinTheNextPicture) {
  CameraPackets packets = packets_of("h264");
  EXPECT_FALSE(packets.pack(Bytes{0, 0, 1, 0x67, 9, 0, 0, 1, 0x68}, {}));
  const Packet key = *packets.pack(Bytes{0, 0, 1, 0x65}, {});
  EXPECT_TRUE(key.is_key());
  EXPECT_EQ(Bytes(key.data->data, key.data->data + key.data->size),
            (Bytes{0, 0, 1, 0x67, 9, 0, 0, 1, 0x68, 0, 0, 1, 0x65}));
  const Packet next = *packets.pack(Bytes{0, 0, 1, 0x41}, {});
  EXPECT_FALSE(next.is_key());
  EXPECT_EQ(next.data->size, 4);
}

TEST(CameraPackets, AKeyFrameWithNoParameterSetsGetsTheLatest) {
  CameraPackets packets = packets_of("h264");
  packets.pack(Bytes{0, 0, 1, 0x67, 1, 0, 0, 1, 0x68, 0, 0, 1, 0x65}, {});
  packets.pack(Bytes{0, 0, 1, 0x67, 2, 0, 0, 1, 0x06, 7, 0, 0, 1, 0x68, 0, 0, 1, 0x65}, {});
  const Packet key = *packets.pack(Bytes{0, 0, 1, 0x65}, {});
  EXPECT_EQ(Bytes(key.data->data, key.data->data + key.data->size),
            (Bytes{0, 0, 0, 1, 0x67, 2, 0, 0, 0, 1, 0x68, 0, 0, 1, 0x65}));
}

TEST(CameraPackets, TakeBytesThatEndAnywhere) {
  const Bytes whole{0, 0, 0, 1, 0x40, 1, 0, 0, 1, 0x26, 1};
  for (size_t size = 0; size <= whole.size(); ++size) {
    const auto packet = packets_of("hevc").pack(Bytes(whole.begin(), whole.begin() + size), {});
    EXPECT_EQ(packet && packet->is_key(), size >= 10) << size;
  }
}

}  // namespace
}  // namespace framelane::video
