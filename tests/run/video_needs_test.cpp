// What video asks of the scheduler: side tracks, own threads, and modules with no pins.
#include <latch>

#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;

constexpr uint64_t kSound = 100;

/// Each frame follows a piece of sound, whose value is kSound more.
Port talking(Rig& rig, uint64_t count) {
  const auto produce = [count, next = uint64_t{0}](StepContext& context) mutable {
    context.emit(host_frame({.opaque = true, .auxiliary = true}, kSound + next));
    context.emit(host_frame({.index = next}, next));
    return ++next < count;
  };
  return rig.add({}, {.produce = produce});
}

Port listen(Rig& rig, const Port& input, Values& heard, StepTraits traits) {
  traits.kind = StepKind::Serial;
  const auto hear = [&heard](Frame& frame, StepContext&) {
    heard.push_back(value_of(frame->payload));
  };
  return rig.add({input}, {.traits = traits, .process = hear}, kSink);
}

TEST(SideTracks, ReachOnlyStepsThatAskAndCountAsNoFrames) {
  Rig rig;
  rig.options.frame_limit = 3;
  const Port changed = rig.add({talking(rig, 9)}, adding(10), kOnDevice);
  Values with_sound;
  Values without;
  const Port sink = listen(rig, changed, with_sound, {.takes_side_tracks = true});
  listen(rig, changed, without, {.takes_opaque = true});
  const RunReport report = rig.run();
  EXPECT_THAT(with_sound, ElementsAre(100, 10, 101, 11, 102, 12));
  EXPECT_THAT(without, ElementsAre(10, 11, 12));
  EXPECT_EQ(report.frames_read, 3U);
  EXPECT_EQ(step_report(report, sink).frames_in, 3U);
}

TEST(SideTracks, CrossAJoinOnceAndUpsetNoPair) {
  Rig rig;
  const Port source = talking(rig, 3);
  const auto sum = [](std::span<Frame> set, StepContext& context) {
    context.emit(host_frame(set[0]->info, value_of(set[0]->payload) + value_of(set[1]->payload)));
  };
  const Port joined = rig.add({rig.add({source}, adding(10)), rig.add({source}, adding(20))},
                              {.traits = {.join = JoinMode::Zip}, .process_all = sum});
  Values heard;
  listen(rig, joined, heard, {.takes_side_tracks = true});
  rig.run();
  EXPECT_THAT(heard, ElementsAre(100, 30, 101, 32, 102, 34));
}

TEST(OwnThreads, OverlapMoreCallsThanThereAreWorkers) {
  constexpr int kStreams = 6;
  Rig rig;
  rig.options.threads = 1;
  std::latch all_waiting(kStreams);
  const auto meet = [&](Frame& frame, StepContext& context) {
    all_waiting.arrive_and_wait();
    context.emit(std::move(frame));
  };
  const StepTraits traits{
      .kind = StepKind::PerStream, .max_concurrency = kStreams, .own_threads = true};
  const Values& values =
      rig.collect(rig.add({rig.count_to(kStreams, kStreams)}, {.traits = traits, .process = meet}));
  rig.run();
  EXPECT_EQ(values, sequence(kStreams));
}

TEST(ModulesWithNoPins, AreAskedToStopOnceTheOthersHaveFinished) {
  Rig rig;
  const Values& values = rig.collect(rig.count_to(50));
  size_t seen_at_stop = 0;
  const auto watch = [&](StepContext& context) {
    wait_until([&] { return context.stop_requested(); });
    seen_at_stop = values.size();
    return false;
  };
  rig.add({}, {.traits = {.kind = StepKind::Blocking}, .produce = watch}, kSink);
  EXPECT_FALSE(rig.run().stopped);
  EXPECT_EQ(seen_at_stop, 50U);
}

}  // namespace
}  // namespace framelane::testing
