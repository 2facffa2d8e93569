#include "modules/video/read/packet_cutter.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "framelane/diagnostic.h"
#include "live_packets.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/read/clock_time.h"

namespace framelane::video {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsSupersetOf;

constexpr int64_t kSecond = 1'000'000'000;
constexpr uint8_t kIdr = 0x65;
constexpr uint8_t kReference = 0x41;
constexpr uint8_t kNoReference = 0x01;

/// H.264 in which picture N is shown for second N.
class MadeUpVideo {
 public:
  void add(int64_t number, uint8_t unit) {
    Packet packet = made_up_packet(
        track_, {.pts = number, .dts = std::ssize(packets) - 1, .key = unit == kIdr, .size = 4});
    AVPacket& data = edit(packet);
    std::ranges::copy(std::array<uint8_t, 4>{0, 0, 1, unit}, data.data);
    data.duration = 1;
    packets.push_back(std::move(packet));
  }

  /// An IDR picture, and for each entry a P-picture with that many B-pictures before it.
  void add_group(const std::vector<int>& b_pictures) {
    add(std::ssize(packets), kIdr);
    for (const int count : b_pictures) {
      const int64_t first = std::ssize(packets);
      add(first + count, kReference);
      for (int64_t number = first; number < first + count; ++number) add(number, kNoReference);
    }
  }

  std::vector<Packet> packets;

 private:
  std::shared_ptr<const Track> track_ = made_up_track(AVMEDIA_TYPE_VIDEO, {1, 1});
};

struct Sent {
  std::vector<int64_t> all;    ///< In decoding order.
  std::vector<int64_t> shown;  ///< In display order.
};

Sent cut(const MadeUpVideo& video, const CutterOptions& options, const TimeRange& range = {}) {
  PacketCutter cutter(options);
  Sent sent;
  const auto take = [&] {
    while (const auto packet = cutter.pop()) {
      sent.all.push_back(packet->data->pts);
      if (!packet->is_hidden()) sent.shown.push_back(packet->data->pts);
    }
  };
  cutter.begin(range);
  for (const Packet& packet : video.packets) {
    if (cutter.wants_more()) cutter.push(packet);
    take();
  }
  cutter.end();
  take();
  std::ranges::sort(sent.shown);
  return sent;
}

/// The references that come before a shown picture in its group.
std::vector<int64_t> needed_for(const MadeUpVideo& video, const std::vector<int64_t>& shown) {
  std::vector<int64_t> needed;
  std::vector<int64_t> references;
  for (const Packet& packet : video.packets) {
    if (packet.is_key()) references.clear();
    if (std::ranges::binary_search(shown, packet.data->pts)) {
      std::ranges::copy(references, std::back_inserter(needed));
      references.clear();
    } else if (packet.data->data[3] != kNoReference) {
      references.push_back(packet.data->pts);
    }
  }
  return needed;
}

TEST(PacketCutter, ShowsWhatWasAskedForAndSendsOnlyWhatThatNeeds) {
  std::mt19937 random(7);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int trial = 0; trial < 300; ++trial) {
    MadeUpVideo video;
    for (int groups = 1 + below(6); groups > 0; --groups) {
      std::vector<int> b_pictures(below(5));
      std::ranges::generate(b_pictures, [&] { return below(17); });
      video.add_group(b_pictures);
    }
    const int count = static_cast<int>(video.packets.size());
    const int from = below(count);
    const int to = from + 1 + below(count);
    const int every = 1 + below(2) * below(30);
    const size_t limit = 1 + below(count);
    std::vector<int64_t> expected;
    for (int number = from; number < std::min(to, count) && expected.size() < limit;
         number += every) {
      expected.push_back(number);
    }

    const Sent sent = cut(video, {.every = every, .budget = std::make_shared<uint64_t>(limit)},
                          {from * kSecond, to * kSecond});
    ASSERT_THAT(sent.shown, ElementsAreArray(expected)) << trial;
    const std::vector<int64_t> needed = needed_for(video, expected);
    ASSERT_THAT(sent.all, IsSupersetOf(needed)) << trial;
    ASSERT_EQ(sent.all.size(), expected.size() + needed.size()) << trial;
  }
}

TEST(PacketCutter, WidensToKeyFrames) {
  MadeUpVideo video;
  for (int group = 0; group < 3; ++group) video.add_group({1});
  const Sent sent = cut(video, {.at_keys = true}, {1 * kSecond, 4 * kSecond});
  EXPECT_THAT(sent.all, ElementsAre(0, 2, 1, 3, 5, 4));
  EXPECT_EQ(sent.shown.size(), 6);
}

TEST(ClockTime, TakesSecondsAndClocks) {
  EXPECT_EQ(parse_clock_time("90.5", "start"), 90'500'000'000);
  EXPECT_EQ(parse_clock_time("75:00", "start"), 4500 * kSecond);
  EXPECT_EQ(parse_clock_time("1:01:01.001", "start"), 3'661'001'000'000);
  for (const char* bad :
       {"", ":", "1:", "-0:01", "0:-1", "1:60", "1.5:00", "1:1:1:1", "nan", "inf", "1e10", "5s"}) {
    EXPECT_THROW(parse_clock_time(bad, "start"), Error) << bad;
  }
}

}  // namespace
}  // namespace framelane::video
