#include "modules/video/live/live_source.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <future>
#include <random>

#include "live_packets.h"
#include "support/recording_context.h"

namespace framelane::video {
namespace {

using namespace std::chrono_literals;
using Indexes = std::vector<uint64_t>;

LiveBuffer::Item picture(uint64_t index) { return {make_frame({.info = {.index = index}})}; }

LiveBuffer::Item packet(uint64_t index, const MadeUpPacket& wanted,
                        AVMediaType type = AVMEDIA_TYPE_VIDEO) {
  return {to_frame(made_up_packet(made_up_track(type), wanted), {.index = index})};
}

Indexes drain(LiveBuffer& buffer) {
  Indexes indexes;
  while (const auto item = buffer.pop(0s)) indexes.push_back(item->frame->info.index);
  return indexes;
}

TEST(LiveBuffer, KeepsTheNewestByCount) {
  LiveBuffer buffer({.frames = 2});
  for (uint64_t index = 0; index < 5; ++index) buffer.push(picture(index), {});
  EXPECT_EQ(drain(buffer), (Indexes{3, 4}));
  EXPECT_EQ(buffer.take_dropped(), 3);
  EXPECT_EQ(buffer.take_dropped(), 0);
}

TEST(LiveBuffer, KeepsTheNewestByAge) {
  LiveBuffer buffer({.age = 1500ms});
  for (int index = 0; index < 5; ++index) {
    buffer.push(picture(index), LiveClock::time_point(index * 1s));
  }
  EXPECT_EQ(drain(buffer), (Indexes{3, 4}));
}

TEST(LiveBuffer, KeepsAFrameThatIsLargerThanTheLimit) {
  LiveBuffer buffer({.bytes = 5000});
  buffer.push(packet(0, {.key = true}), {});
  buffer.push(packet(1, {.key = true, .size = 6000}), {});
  EXPECT_EQ(drain(buffer), Indexes{1});
}

TEST(LiveBuffer, DropsThePicturesThatLeadAnOpenGroup) {
  LiveBuffer buffer({.frames = 6});
  const std::vector<MadeUpPacket> packets{
      {.pts = 0, .key = true}, {.pts = 1}, {.pts = 3, .key = true}, {.pts = 2}, {.pts = 4},
      {.pts = 6, .key = true}, {.pts = 5}};
  for (size_t index = 0; index < packets.size(); ++index) {
    buffer.push(packet(index, packets[index]), {});
  }
  EXPECT_EQ(drain(buffer), (Indexes{2, 4, 5, 6}));
  EXPECT_EQ(buffer.take_dropped(), 3);
}

TEST(LiveBuffer, DoesNotCountSound) {
  LiveBuffer buffer({.frames = 1});
  buffer.push(packet(7, {}, AVMEDIA_TYPE_AUDIO), {});
  buffer.push(packet(0, {.key = true}), {});
  buffer.push(packet(8, {}, AVMEDIA_TYPE_AUDIO), {});
  buffer.push(packet(1, {.key = true}), {});
  EXPECT_EQ(drain(buffer), (Indexes{8, 1}));
  EXPECT_EQ(buffer.take_dropped(), 1);
}

TEST(LiveBuffer, EveryPacketIsDecodableOrCounted) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    LiveBuffer buffer({.frames = 1 + random() % 20});
    uint64_t expected = 0;
    uint64_t taken = 0;
    const auto take = [&] {
      const auto item = buffer.pop(0s);
      if (!item) return false;
      EXPECT_EQ(item->follows_jump, item->frame->info.index != expected) << seed;
      EXPECT_TRUE(!item->follows_jump || item->frame->find<Packet>()->is_key()) << seed;
      expected = item->frame->info.index + 1;
      taken += 1;
      return true;
    };
    for (int index = 0; index < 300; ++index) {
      buffer.push(packet(index, {.pts = index, .key = random() % 8 == 0}), {});
      if (random() % 3 == 0) take();
    }
    while (take()) continue;
    EXPECT_LT(taken, 300) << seed;
    EXPECT_EQ(taken + buffer.take_dropped(), 300) << seed;
  }
}

std::vector<EventKind> kinds_of(const std::vector<Event>& events) {
  std::vector<EventKind> kinds(events.size());
  std::ranges::transform(events, kinds.begin(), &Event::kind);
  return kinds;
}

TEST(LiveSource, ReceivesWhileThePipelineStandsStill) {
  std::promise<void> pipeline_stalled;
  std::promise<void> all_received;
  const auto source = make_live_source({.stream = 4}, {.frames = 4}, [&](LiveThread& thread) {
    for (int index = 0; index < 100; ++index) {
      thread.buffer().push(packet(index, {.pts = index, .key = index % 7 == 0}));
      if (index == 0) pipeline_stalled.get_future().wait();
    }
    all_received.set_value();
  });
  framelane::testing::RecordingContext context;
  while (context.frames.empty()) source->produce(context);
  pipeline_stalled.set_value();
  all_received.get_future().wait();
  while (source->produce(context)) continue;
  source->finish(context);

  ASSERT_EQ(context.frames.size(), 3);
  EXPECT_EQ(context.frames[1]->info.index, 98);
  EXPECT_EQ(context.counts["dropped"], 97);
  EXPECT_EQ(kinds_of(context.events),
            (std::vector{EventKind::BeginStream, EventKind::Flush, EventKind::EndStream}));
  EXPECT_EQ(context.events.back().info.stream, 4);
  ASSERT_EQ(context.reports.size(), 1);
  EXPECT_EQ(context.reports[0].code, "W670");
}

TEST(LiveSource, FailsAfterTheFramesThatCame) {
  const auto source = make_live_source({}, {}, [](LiveThread& thread) {
    thread.buffer().push(picture(0));
    throw Error("E672", "unplugged");
  });
  framelane::testing::RecordingContext context;
  while (source->produce(context)) continue;
  EXPECT_EQ(context.frames.size(), 1);
  ASSERT_EQ(context.failures.size(), 1);
  EXPECT_EQ(context.failures[0].message, "unplugged");
}

TEST(LiveSource, FinishingWakesAReceiverThatSleeps) {
  bool slept_through = true;
  const auto source = make_live_source({}, {}, [&](LiveThread& thread) {
    slept_through = thread.sleep_for(5min);
    thread.count("woken");
  });
  framelane::testing::RecordingContext context;
  EXPECT_TRUE(source->produce(context));
  source->finish(context);
  EXPECT_FALSE(slept_through);
  EXPECT_EQ(context.counts["woken"], 1);
}

}  // namespace
}  // namespace framelane::video
