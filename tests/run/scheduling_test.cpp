// What each kind of step is promised, and how far a producer may run ahead.

#include <algorithm>
#include <set>
#include <thread>

#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr uint64_t kEndless = UINT64_MAX;
constexpr StepTraits kSerial{.kind = StepKind::Serial};

/// Counts the calls in progress.
struct Overlap {
  std::atomic<int> now = 0;
  std::atomic<int> most = 0;

  void enter() {
    const int count = ++now;
    for (int seen = most; seen < count && !most.compare_exchange_weak(seen, count);) {
    }
  }
  void leave() { now -= 1; }
};

/// Passes frames on, but none until `together` calls have overlapped.
Script overlapping(Overlap& overlap, int together, StepTraits traits) {
  return {.traits = traits, .process = [&overlap, together](Frame& frame, StepContext& context) {
            overlap.enter();
            wait_until([&] { return overlap.most >= together; });
            linger();
            overlap.leave();
            context.emit(frame);
          }};
}

Script noting_threads(std::set<std::thread::id>& threads, StepTraits traits) {
  return {.traits = traits, .process = [&threads](Frame& frame, StepContext& context) {
            threads.insert(std::this_thread::get_id());
            context.emit(frame);
          }};
}

Script zipping(StepKind kind = StepKind::Stateless) {
  return {.traits = {.kind = kind, .join = JoinMode::Zip},
          .process_all = [](std::span<Frame> set, StepContext& context) { context.emit(set[0]); }};
}

TEST(Kinds, CallsOverlapExactlyAsFarAsDeclared) {
  Overlap stateless;
  Overlap capped;
  Overlap serial;
  Rig rig;
  Port port = rig.add({rig.count_to(60)}, overlapping(stateless, 4, {}));
  rig.options.optimisations.inlining = false;
  port = rig.add({port}, overlapping(capped, 2, {.max_concurrency = 2}));
  const Values& values = rig.collect(rig.add({port}, overlapping(serial, 1, kSerial)));
  EXPECT_TRUE(rig.run().succeeded());
  EXPECT_EQ(values, sequence(60));
  EXPECT_EQ(stateless.most, 4);
  EXPECT_EQ(capped.most, 2);
  EXPECT_EQ(serial.most, 1);
}

TEST(Kinds, PerStreamOverlapsStreamsAndKeepsEachInOrder) {
  Overlap overlap;
  std::array<uint64_t, 3> next{0, 1, 2};
  Rig rig;
  Script script = overlapping(overlap, 3, {.kind = StepKind::PerStream});
  script.process = [&next, pass = script.process](Frame& frame, StepContext& context) {
    EXPECT_EQ(frame->info.index, next[frame->info.stream]);
    pass(frame, context);
    next[frame->info.stream] += 3;
  };
  const Values& values = rig.collect(rig.add({rig.count_to(60, 3)}, script));
  rig.run();
  EXPECT_EQ(values, sequence(60));
  EXPECT_EQ(overlap.most, 3);
}

TEST(Kinds, APerStreamJoinTakesOneSetOfAStreamAtATime) {
  Overlap overlap;
  Rig rig;
  Script script = zipping(StepKind::PerStream);
  script.process_all = [pass = overlapping(overlap, 1, {}).process](
                           std::span<Frame> set, StepContext& context) { pass(set[0], context); };
  const Port source = rig.count_to(60);
  const Values& values = rig.collect(rig.add({source, source}, script));
  rig.run();
  EXPECT_EQ(values, sequence(60));
  EXPECT_EQ(overlap.most, 1);
}

TEST(Kinds, StalledBlockingStepsLeaveThePoolFree) {
  std::atomic<int> stalled = 0;
  Rig rig;
  rig.options.threads = 1;
  const auto stall = [&](StepContext& context) {
    stalled += 1;
    wait_until([&] { return context.stop_requested(); });
    return false;
  };
  for (int camera = 0; camera < 14; ++camera) {
    rig.collect(rig.add({}, {.traits = {.kind = StepKind::Blocking}, .produce = stall}));
  }
  const auto pass = [&](Frame& frame, StepContext& context) {
    wait_until([&] { return stalled == 14; });
    context.emit(frame);
  };
  const Values& values = rig.collect(
      rig.add({rig.count_to(100)},
              {.process = pass, .finish = [&](StepContext&) { rig.pipeline().stop(); }}));
  EXPECT_TRUE(rig.run().stopped);
  EXPECT_EQ(values, sequence(100));
}

TEST(Kinds, MainThreadAndBlockingStepsKeepToTheirThreads) {
  std::set<std::thread::id> window;
  std::set<std::thread::id> writer;
  std::set<std::thread::id> worker;
  Rig rig;
  Port port = rig.add({rig.count_to(50)},
                      noting_threads(window, {.kind = StepKind::MainThread, .cheap = true}));
  port = rig.add({port}, noting_threads(writer, {.kind = StepKind::Blocking, .cheap = true}));
  rig.collect(rig.add({port}, noting_threads(worker, kSerial)));
  rig.run();
  EXPECT_THAT(window, ElementsAre(std::this_thread::get_id()));
  ASSERT_EQ(writer.size(), 1U);
  EXPECT_NE(writer, window);
  EXPECT_THAT(worker, Each(::testing::AllOf(::testing::Ne(*window.begin()),
                                            ::testing::Ne(*writer.begin()))));
}

TEST(Kinds, ACheapStepRunsOnItsProducersThreadUnlessInliningIsOff) {
  for (const bool inlining : {true, false}) {
    std::set<std::thread::id> producer;
    std::set<std::thread::id> cheap;
    Rig rig;
    rig.options.optimisations.inlining = inlining;
    const Port port =
        rig.add({rig.count_to(50)}, noting_threads(producer, {.kind = StepKind::Blocking}));
    rig.collect(rig.add({port}, noting_threads(cheap, {.kind = StepKind::Serial, .cheap = true})));
    rig.run();
    EXPECT_EQ(cheap == producer, inlining);
  }
}

TEST(Kinds, EndlessSourcesShareOneWorker) {
  std::array<uint64_t, 3> seen{};
  Rig rig;
  rig.options.threads = 1;
  for (uint64_t& count : seen) {
    const auto note = [&](Frame&, StepContext&) {
      if (++count == 300) rig.pipeline().stop();
    };
    rig.add({rig.add({rig.count_to(kEndless)}, {})}, {.traits = kSerial, .process = note}, kSink);
  }
  rig.run();
  EXPECT_THAT(seen, Each(::testing::Gt(250U)));
}

TEST(Batches, TakeWhatIsWaitingUnlessBatchingIsOff) {
  for (const bool batching : {true, false}) {
    std::vector<size_t> sizes;
    Rig rig;
    rig.options.optimisations.batching = batching;
    const auto take = [&](std::span<Frame> frames, StepContext& context) {
      // One frame more than a batch, since the newest may not be queued yet.
      if (batching && sizes.empty()) wait_until([&] { return rig.counted > frames.size() + 8; });
      sizes.push_back(frames.size());
      for (Frame& frame : frames) context.emit(frame);
    };
    const Values& values = rig.collect(
        rig.add({rig.count_to(50)},
                {.traits = {.kind = StepKind::Serial, .max_batch = 8}, .process_all = take}));
    rig.run();
    EXPECT_EQ(values, sequence(50));
    EXPECT_EQ(std::ranges::max(sizes), batching ? 8U : 1U);
  }
}

TEST(Batches, ALiveFrameDoesNotWaitForCompany) {
  Rig rig;
  const auto produce = [&, next = uint64_t{0}](StepContext& context) mutable {
    wait_until([&] { return rig.pipeline().progress().done == next; });
    context.emit(host_frame({.index = next}, next));
    return ++next < 10;
  };
  const Port camera = rig.add({}, {.traits = {.kind = StepKind::Blocking}, .produce = produce});
  const Values& values = rig.collect(rig.add({camera}, adding(1, {.max_batch = 8}), kOnDevice));
  rig.run();
  EXPECT_EQ(values, sequence(10, 1));
}

/// The most frames that a source was ever ahead of a slow consumer.
uint64_t lead_over_slow_branch(size_t queue_bytes, bool joins) {
  uint64_t lead = 0;
  Rig rig;
  rig.options.queue_bytes = queue_bytes;
  const auto dawdle = [&](Frame& frame, StepContext& context) {
    linger(frame->info.index == 0 ? 30'000 : 50);
    lead = std::max(lead, rig.counted - frame->info.index);
    context.emit(frame);
  };
  const Port source = rig.count_to(200);
  const Port slow = rig.add({source}, {.traits = {.kind = StepKind::Blocking}, .process = dawdle});
  const Port fast = rig.add({source}, {});
  const Values& values = rig.collect(joins ? rig.add({fast, slow}, zipping()) : fast);
  if (!joins) rig.collect(slow);
  rig.run();
  EXPECT_EQ(values, sequence(200));
  return lead;
}

TEST(BackPressure, ASlowBranchHoldsTheSourceBack) {
  EXPECT_LE(lead_over_slow_branch(SIZE_MAX, false), 5U);
  EXPECT_LE(lead_over_slow_branch(SIZE_MAX, true), 5U);
}

TEST(BackPressure, QueuesKeepToTheirByteBudget) {
  EXPECT_LE(lead_over_slow_branch(2 * kSmallPayload, false), 3U);
  EXPECT_LE(lead_over_slow_branch(1, true), 2U);
}

TEST(BackPressure, OneStalledCallDoesNotLetResultsPileUpBehindIt) {
  uint64_t lead = 0;
  Rig rig;
  const auto stall_once = [&](Frame& frame, StepContext& context) {
    if (frame->info.index == 0) {
      linger(100'000);
      lead = rig.counted;
    }
    context.emit(frame);
  };
  const Values& values = rig.collect(rig.add({rig.count_to(500)}, {.process = stall_once}));
  rig.run();
  EXPECT_EQ(values, sequence(500));
  EXPECT_LE(lead, 24U);
}

TEST(BackPressure, GivesWayToABranchThatDelaysFramesAheadOfAJoin) {
  std::vector<Frame> held;
  Rig rig;
  const Port source = rig.count_to(300);
  const Port delayed =
      rig.add({source}, {.traits = kSerial,
                         .process = [&](Frame& frame, StepContext&) { held.push_back(frame); },
                         .finish =
                             [&](StepContext& context) {
                               for (Frame& frame : held) context.emit(std::move(frame));
                             }});
  const Values& values = rig.collect(rig.add({source, delayed}, zipping()));
  EXPECT_TRUE(rig.run().succeeded());
  EXPECT_EQ(values, sequence(300));
}

TEST(BackPressure, DoesNotGiveWayToAJoinThatMerelyWaitsForASlowSource) {
  uint64_t lead = 0;
  Rig rig;
  const auto late_and_empty = [&](StepContext&) {
    linger(100'000);
    lead = rig.counted;
    return false;
  };
  const Port camera =
      rig.add({}, {.traits = {.kind = StepKind::Blocking}, .produce = late_and_empty});
  const Port shared = rig.count_to(200);
  rig.collect(rig.add({shared, camera}, zipping()));
  const Values& values = rig.collect(rig.add({shared, rig.count_to(200)}, zipping()));
  rig.run();
  EXPECT_EQ(values, sequence(200));
  EXPECT_LE(lead, 12U);
}

TEST(BackPressure, AJoinWhosePartnersNeverComeEndsTheRun) {
  Rig rig;
  const Port source = rig.count_to(20'000);
  const Port silent = rig.add({source}, {.process = [](Frame&, StepContext&) {}});
  rig.collect(rig.add({source, silent}, zipping()));
  const RunReport report = rig.run();
  EXPECT_TRUE(report.aborted);
  EXPECT_THAT(codes(report), ElementsAre("E901"));
  EXPECT_LT(rig.counted, 10'100U);
}

}  // namespace
}  // namespace framelane::testing
