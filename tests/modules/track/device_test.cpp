// The GPU's step, with its kernel run on the host: in one thread, and in several, so that
// ThreadSanitizer finds its races.
#include <gtest/gtest.h>

#include <algorithm>

#include "crowd.h"
#include "modules/track/tracker/kernel/entry.h"
#include "modules/track/tracker/steps.h"
#include "support/recording_context.h"
#include "threaded_block.h"

namespace framelane::track {
namespace {

using testing::Crowd;
using testing::RecordingContext;

/// Runs launches late, and hands out memory that is full of NaN.
class LateContext final : public RecordingContext, DeviceStream {
 public:
  Payload allocate(Format format, MemoryType memory) override {
    Payload payload = RecordingContext::allocate(std::move(format), memory);
    std::ranges::fill(payload.bytes(), 0xff);
    return payload;
  }
  void launch(ReplayableWork work) override { launches_.push_back(std::move(work)); }
  void retain(std::shared_ptr<const void> object) override {
    retained_.push_back(std::move(object));
  }
  DeviceStream& stream() override { return *this; }

  void run_launches() {
    for (ReplayableWork& work : launches_) work.enqueue(nullptr, work.parameters.data());
    launches_.clear();
    retained_.clear();
  }

 private:
  struct LateFence final : Fence {
    explicit LateFence(LateContext& context) : context(context) {}
    bool is_done() const override { return context.launches_.empty(); }
    void wait() const override { context.run_launches(); }
    LateContext& context;
  };

  std::shared_ptr<const Fence> record() override { return std::make_shared<LateFence>(*this); }
  void copy(const CopyRegion& /*region*/) override { ADD_FAILURE() << "the step copied"; }
  void wait(const Fence& /*fence*/) override {}
  void* native() override { return nullptr; }

  std::vector<ReplayableWork> launches_;
  std::vector<std::shared_ptr<const void>> retained_;
};

/// Blocks run last to first. The fast memory holds some frames' scratch, and not others'.
Launcher launcher_with(int threads) {
  return [threads](void* /*stream*/, const uint8_t* parameters, int blocks) {
    for (int number = blocks; number-- > 0;) {
      std::vector<unsigned char> memory(7000, 0xff);
      const FastMemory fast{memory.data(), static_cast<unsigned>(memory.size())};
      Orders orders{};
      const auto kernel = [&](const auto& block) {
        track_batch(block, number, parameters, orders, fast);
      };
      threads > 1 ? testing::run_threaded(threads, kernel) : kernel(HostBlock{});
    }
  };
}

/// Streams of boxes and of two skeletons, in a random order and with gaps.
std::vector<Frame> mixed_streams(int streams, int frames) {
  constexpr int kKeypointCounts[] = {17, 0, 5};
  std::mt19937 random(streams);
  std::vector<Crowd> crowds;
  crowds.reserve(streams);
  for (int stream = 0; stream < streams; ++stream) {
    crowds.emplace_back(stream, Crowd::Options{.people = 10 + stream % 5,
                                               .keypoint_count = kKeypointCounts[stream % 3],
                                               .clutter = 4});
  }
  std::vector<uint64_t> indices(streams);
  std::vector<Frame> result;
  while (std::ssize(result) < frames) {
    const auto stream = static_cast<uint32_t>(random() % streams);
    testing::Sightings sightings = crowds[stream].next();
    const uint64_t index = indices[stream]++;
    if (random() % 20 == 0) sightings.clear();
    if (random() % 20 == 0) continue;
    result.push_back(testing::detection_frame(sightings, kKeypointCounts[stream % 3],
                                              {.stream = stream, .index = index}));
  }
  return result;
}

void expect_as_on_cpu(const StepSetup& setup, std::vector<Frame> frames, size_t batch,
                      int threads) {
  RecordingContext expected;
  const auto cpu = make_cpu_step(setup);
  for (const Frame& frame : frames) cpu->process(frame, expected);

  LateContext context;
  const auto step = make_device_step(setup, launcher_with(threads));
  uint64_t batches = 0;
  for (size_t first = 0; first < frames.size(); first += batch) {
    if (++batches % 3 == 0) context.run_launches();
    step->process_batch(std::span(frames).subspan(first, std::min(batch, frames.size() - first)),
                        context);
  }
  for (const Frame& frame : frames) step->on_event({EventKind::EndStream, frame->info}, context);
  step->finish(context);
  context.run_launches();

  EXPECT_EQ(context.counts["kernel_launches"], batches);
  EXPECT_EQ(context.reports.size(), expected.reports.size());
  ASSERT_EQ(context.frames.size(), frames.size());
  size_t tracks = 0;
  for (size_t index = 0; index < frames.size(); ++index) {
    ASSERT_EQ(testing::track_bytes(context.frames[index]),
              testing::track_bytes(expected.frames[index]))
        << "frame " << index;
    tracks += detections_in(context.frames[index]->payload).count();
  }
  EXPECT_GT(tracks, 3 * frames.size());
}

TEST(TrackKernel, GivesTheCpusBitsForAnyBatch) {
  const StepSetup setup = testing::track_setup({{"max_tracks", int64_t{64}}});
  expect_as_on_cpu(setup, mixed_streams(1, 80), 1, 1);
  expect_as_on_cpu(setup, mixed_streams(4, 300), 7, 1);
  expect_as_on_cpu(setup, mixed_streams(64, 400), 64, 1);
}

TEST(TrackKernel, GivesTheCpusBitsInManyThreads) {
  for (const char* preset : {"default", "agile"}) {
    const StepSetup setup = testing::track_setup({{"preset", preset}, {"max_tracks", int64_t{64}}});
    expect_as_on_cpu(setup, mixed_streams(3, 60), 9, 5);
    expect_as_on_cpu(setup, mixed_streams(2, 30), 4, 4);
  }
}

TEST(TrackKernel, OverflowsAsTheCpuDoesInManyThreads) {
  std::vector<Frame> frames = mixed_streams(2, 16);
  frames.push_back(testing::detection_frame(Crowd(1, {.people = 400}).next(), 0, {.stream = 9}));
  expect_as_on_cpu(testing::track_setup({{"max_tracks", int64_t{8}}}), frames, 5, 3);
}

TEST(TrackKernel, WarnsOfAnOverflowInTheLastLaunch) {
  LateContext context;
  const auto step =
      make_device_step(testing::track_setup({{"max_tracks", int64_t{2}}}), launcher_with(1));
  std::vector<Frame> frames{testing::detection_frame(Crowd(1, {}).next(), 0, {})};
  step->process_batch(frames, context);
  EXPECT_TRUE(context.reports.empty());
  step->finish(context);
  ASSERT_EQ(context.reports.size(), 1);
  EXPECT_EQ(context.reports[0].code, "W413");
}

TEST(TrackKernel, ALaunchThatFailsEndsTheRun) {
  struct FullContext final : RecordingContext {
    void retain(std::shared_ptr<const void> /*object*/) override {}
    void launch(ReplayableWork /*work*/) override { throw Error("E801", "no memory"); }
  } context;
  const auto step = make_device_step(testing::track_setup(), launcher_with(1));
  std::vector<Frame> frames{testing::detection_frame(Crowd(1, {}).next(), 0, {})};
  EXPECT_THROW(step->process_batch(frames, context), FatalError);
}

TEST(TrackKernel, ABadFrameFailsAlone) {
  LateContext context;
  const auto step = make_device_step(testing::track_setup(), launcher_with(1));
  const testing::Sightings one{testing::figure(0, 0)};
  std::vector<Frame> frames{testing::detection_frame(one, 0, {.index = 0}),
                            testing::detection_frame({}, 17, {.index = 1}),
                            testing::detection_frame(one, 0, {.index = 2})};
  step->process_batch(frames, context);
  context.run_launches();
  ASSERT_EQ(context.failures.size(), 1);
  EXPECT_EQ(context.failures[0].code, "E412");
  ASSERT_EQ(context.frames.size(), 2);
  EXPECT_EQ(detections_in(context.frames[1]->payload).tag(0).age, 2);
}

}  // namespace
}  // namespace framelane::track
