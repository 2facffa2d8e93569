// The flow family's modules in the real engine, between scripted steps.

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

#include "framelane/bundle.h"
#include "framelane/frame_port.h"
#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using Sets = std::vector<std::pair<int64_t, int64_t>>;

constexpr uint64_t kEndless = UINT64_MAX;
constexpr int64_t kMissing = -1;

Port output(const Port& split, int number) {
  return {split.id, 0, "output_" + std::to_string(number)};
}

Script slow(int microseconds) {
  return {.traits = {.kind = StepKind::Serial},
          .process = [microseconds](Frame& frame, StepContext& context) {
            linger(microseconds);
            context.emit(frame);
          }};
}

/// Sends neither a frame nor a gap for those that it does not keep.
Script keeping(bool (*keeps)(uint64_t)) {
  return {.process = [keeps](Frame& frame, StepContext& context) {
    if (keeps(frame->info.index)) context.emit(frame);
  }};
}

/// Each frame holds its time in milliseconds.
Port timed(Rig& rig, const Values& times) {
  const auto produce = [times, next = size_t{0}](StepContext& context) mutable {
    if (next == times.size()) return false;
    const auto time_ns = static_cast<int64_t>(times[next]) * 1'000'000;
    context.emit(host_frame({.index = next, .timestamp_ns = time_ns}, times[next]));
    return ++next > 0;
  };
  return rig.add({}, {.produce = produce});
}

/// The value of each bundle, and of its frame from input_2.
void collect_sets(Rig& rig, const Port& muxer, Sets& sets) {
  const auto note = [&sets](Frame& frame, StepContext&) {
    const Frame partner = bundled_frame(*frame, "input_2");
    sets.emplace_back(value_of(frame->payload), partner ? value_of(partner->payload) : kMissing);
  };
  rig.add({muxer}, {.traits = {.kind = StepKind::Serial}, .process = note},
          {.outputs = 0, .reads = {"input_2"}});
}

size_t inserted_steps(Rig& rig) {
  return std::ranges::count(rig.pipeline().plan().steps, true, &PlanStep::inserted);
}

TEST(SplitAndMerge, RestoreOrderWhateverTheBranchesDo) {
  for (uint32_t seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Rig rig(seed);
    rig.options.threads = 1 + static_cast<int>(random() % 4);
    if (random() % 3 == 0) rig.settings.queue_size = 1 + random() % 3;
    const int branches = 2 + static_cast<int>(random() % 3);
    const auto fail_sevenths = [](Frame& frame, StepContext& context) {
      if (frame->info.index % 7 == 3) throw Error("E999", "damaged");
      context.emit(frame);
    };
    const Port source = rig.add({rig.count_to(150)}, {.process = fail_sevenths});
    const Port split = rig.add_flow({source}, "Split number=" + std::to_string(branches));
    std::vector<Port> ends;
    Values expected = sequence(150);
    std::erase_if(expected, [](uint64_t value) { return value % 7 == 3; });
    for (int branch = 0; branch < branches; ++branch) {
      const Port start = output(split, branch + 1);
      const uint64_t way = random() % 6;
      ends.push_back(way == 0   ? start
                     : way == 1 ? rig.add({start}, slow(100))
                     : way == 2 ? rig.add({start}, adding(0, {.max_batch = 32}), kOnDevice)
                     : way == 3 ? rig.add({start}, adding(0, {.cheap = true}))
                     : way == 4 ? rig.add_flow({start}, "Valve")
                                : rig.add({start}, keeping([](uint64_t) { return false; })));
      if (way < 4) continue;
      std::erase_if(expected, [&](int value) { return value % branches == branch; });
    }
    std::ranges::shuffle(ends, random);
    const Values& values =
        rig.collect(rig.add_flow(ends, "Merge maxDelay=2 inputs=" + std::to_string(branches)));
    EXPECT_FALSE(rig.run().aborted);
    EXPECT_EQ(values, expected);
  }
}

TEST(SplitAndMerge, SendEachEventOnceAndInItsPlace) {
  Rig rig;
  const auto produce = [next = uint64_t{0}](StepContext& context) mutable {
    if (next == 3) return false;
    context.emit_event({EventKind::BeginStream});
    for (uint64_t index = 0; index < 2 + next; ++index) {
      context.emit(host_frame({.index = index}, 0));
    }
    context.emit_event({EventKind::EndStream, {.index = 2 + next++}});
    return true;
  };
  const Port split = rig.add_flow({rig.add({}, {.produce = produce})}, "Split");
  std::string seen;
  rig.add(
      {rig.add_flow({output(split, 1), rig.add({output(split, 2)}, slow(500))}, "Merge")},
      {.traits = {.kind = StepKind::Serial},
       .process = [&](Frame& frame, StepContext&) { seen += std::to_string(frame->info.index); },
       .on_event = [&](const Event& event,
                       StepContext&) { seen += event.kind == EventKind::BeginStream ? "(" : ")"; }},
      kSink);
  rig.run();
  EXPECT_EQ(seen, "(01)(012)(0123)");
}

TEST(Joins, DoNotGrowBesideAnIdleBranch) {
  for (const char* join : {"Merge", "FramesMuxer strategy=MAX_DELAY_ANY"}) {
    Rig rig;
    const Port source = rig.count_to(3000);
    const Port idle = rig.add({source}, keeping([](uint64_t) { return false; }));
    const Port odd = rig.add({source}, keeping([](uint64_t index) { return index % 2 == 1; }));
    uint64_t frames = 0;
    uint64_t furthest_ahead = 0;
    const auto check = [&](Frame& frame, StepContext&) {
      frames += 1;
      furthest_ahead = std::max(furthest_ahead, rig.counted - frame->info.index);
      if (frames % 100 == 0) linger(2000);
    };
    rig.add({rig.add_flow({odd, idle}, join)},
            {.traits = {.kind = StepKind::Serial}, .process = check}, kSink);
    EXPECT_TRUE(rig.run().succeeded());
    EXPECT_EQ(frames, 1500U);
    EXPECT_LT(furthest_ahead, 200U) << join;
  }
}

TEST(Joins, FinishInAnyTangleOfForksAndZips) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Rig rig(seed);
    if (random() % 2 == 0) rig.settings.queue_size = 1;
    std::vector<Port> ports{rig.count_to(60), rig.count_to(90)};
    const auto any = [&] { return ports[random() % ports.size()]; };
    const Script zip{.traits = {.join = JoinMode::Zip},
                     .process_all = [](std::span<Frame> set, StepContext& context) {
                       context.emit(set[0] ? set[0] : set[1]);
                     }};
    for (int step = 0; step < 8; ++step) {
      const uint64_t way = random() % 6;
      const Port port = way == 0   ? rig.add_flow({any(), any()}, "Merge")
                        : way == 1 ? rig.add_flow({any(), any()}, "FramesMuxer")
                        : way == 2 ? rig.add({any(), any()}, zip)
                        : way == 3
                            ? rig.add({any()}, keeping([](uint64_t index) { return index > 40; }))
                        : way == 4 ? rig.add({any()}, keeping([](uint64_t) { return false; }))
                                   : rig.add_flow({any()}, "Split");
      ports.push_back(way == 5 ? output(port, 1) : port);
      if (way == 5) ports.push_back(output(port, 2));
    }
    const Values& values = rig.collect(ports[1]);
    EXPECT_TRUE(rig.run().succeeded());
    EXPECT_EQ(values, sequence(90));
  }
}

TEST(Merge, DropsAFrameThatItsBranchHeldBeyondMaxDelay) {
  Rig rig;
  const Port split = rig.add_flow({rig.count_to(400)}, "Split");
  const auto hold_first = [held = Frame()](Frame& frame, StepContext& context) mutable {
    if (frame->info.index == 1) held = frame;
    if (frame->info.index == 399) context.emit(std::exchange(held, nullptr));
  };
  const Port holder =
      rig.add({output(split, 2)}, {.traits = {.kind = StepKind::Serial}, .process = hold_first});
  const Values& values = rig.collect(rig.add_flow({output(split, 1), holder}, "Merge maxDelay=3"));
  EXPECT_THAT(codes(rig.run()), ElementsAre("W911"));
  EXPECT_EQ(values.size(), 200U);
  EXPECT_TRUE(std::ranges::is_sorted(values));
}

TEST(FramesMuxer, LosesNothingToASlowerFileOrBranch) {
  for (const bool shares_source : {false, true}) {
    Rig rig;
    const Port first = rig.count_to(120);
    const Port second = rig.add({shares_source ? first : rig.count_to(120)}, slow(100));
    Sets sets;
    collect_sets(rig,
                 rig.add_flow({first, rig.add({second}, adding(1000))}, "FramesMuxer maxDelay=1"),
                 sets);
    EXPECT_THAT(codes(rig.run()), ElementsAre());
    ASSERT_EQ(sets.size(), 120U);
    for (int index = 0; index < 120; ++index) EXPECT_THAT(sets[index], Pair(index, index + 1000));
  }
}

TEST(FramesMuxer, DropsOrSendsIncompleteSets) {
  for (const bool any : {false, true}) {
    Rig rig;
    const Port first = rig.add({rig.count_to(5)}, keeping([](uint64_t at) { return at != 2; }));
    const Port second = rig.add({rig.add({rig.count_to(4)}, adding(10))},
                                keeping([](uint64_t at) { return at != 1; }));
    Sets sets;
    collect_sets(
        rig,
        rig.add_flow({first, second}, any ? "FramesMuxer strategy=MAX_DELAY_ANY" : "FramesMuxer"),
        sets);
    EXPECT_EQ(codes(rig.run()).size(), any ? 0U : 1U);
    EXPECT_EQ(sets, (any ? Sets{{0, 10}, {1, kMissing}, {12, kMissing}, {3, 13}, {4, kMissing}}
                         : Sets{{0, 10}, {3, 13}}));
  }
}

TEST(FramesMuxer, MatchesByTime) {
  Rig rig;
  Sets sets;
  collect_sets(rig,
               rig.add_flow({timed(rig, {0, 40, 80, 120, 160}), timed(rig, {35, 60, 85, 126, 160})},
                            "FramesMuxer strategy=MAX_TIMESTAMP_DELAY maxTsDelayInMS=5"),
               sets);
  EXPECT_THAT(codes(rig.run()), ElementsAre("W911"));
  EXPECT_EQ(sets, (Sets{{40, 35}, {80, 85}, {160, 160}}));
}

TEST(FramesMuxer, GoesOnWithoutALiveInputThatHasStalled) {
  Rig rig;
  const Port talking = rig.add_flow({}, "ExternalSourceModule content=tensor");
  const Port silent = rig.add_flow({}, "ExternalSourceModule content=tensor");
  const Port sink = rig.add_flow({rig.add_flow({talking, rig.add({silent}, adding(1))},
                                               "FramesMuxer strategy=MAX_DELAY_ANY maxDelay=4")},
                                 "ExternalSinkModule");
  Pipeline& pipeline = rig.pipeline();
  const std::jthread host([in = pipeline.port(talking.id), held_open = pipeline.port(silent.id),
                           out = pipeline.port(sink.id), &pipeline] {
    for (uint64_t value = 0; value < 40; ++value) {
      in->push(host_frame({}, value));
      if (value < 4) continue;
      EXPECT_EQ(value_of(out->pop()->payload), value - 4);
    }
    pipeline.stop();
    while (out->pop()) {
    }
  });
  EXPECT_TRUE(rig.run().succeeded());
}

TEST(FlowModules, LeaveFramesOnTheDevice) {
  Rig rig;
  Port port = rig.add_flow({rig.count_to(50)}, "Valve noOfFramesToCapture=-1");
  port = rig.add({rig.add_flow({port}, "CudaMemCopyH2D")}, adding(1), kOnDevice);
  const Port split = rig.add_flow({rig.add_flow({port}, "Valve noOfFramesToCapture=-1")}, "Split");
  port = rig.add_flow({output(split, 1), output(split, 2)}, "Merge");
  port = rig.add({rig.add_flow({port, rig.count_to(50)}, "FramesMuxer")}, adding(1), kOnDevice);
  const Values& values = rig.collect(rig.add_flow({port}, "CudaMemCopyD2H"));
  const RunReport report = rig.run();
  EXPECT_EQ(values, sequence(50, 2));
  EXPECT_EQ(inserted_steps(rig), 0U);
  EXPECT_EQ(report.totals[Counter::RawUploads], 50U);
  EXPECT_EQ(report.totals[Counter::RawDownloads], 50U);
}

TEST(FramesMuxer, APartnerIsCopiedOnlyForAStepThatReadsIt) {
  Rig rig;
  const Port on_device = rig.add({rig.count_to(2)}, adding(5), kOnDevice);
  Sets sets;
  collect_sets(rig, rig.add_flow({rig.count_to(2), on_device}, "FramesMuxer"), sets);
  EXPECT_EQ(rig.run().totals[Counter::RawDownloads], 2U);
  EXPECT_EQ(sets, (Sets{{0, 5}, {1, 6}}));
}

TEST(Waits, SendOnlyFinishedFrames) {
  for (const char* wait : {"CudaStreamSynchronize", "CuCtxSynchronize"}) {
    Rig rig;
    const auto check = [](Frame& frame, StepContext& context) {
      EXPECT_EQ(frame->payload.memory(), MemoryType::CudaDevice);
      EXPECT_TRUE(frame->payload.buffer->ready()->is_done());
      context.emit(frame);
    };
    const Port port = rig.add_flow({rig.add({rig.count_to(100)}, adding(1), kOnDevice)}, wait);
    const Values& values = rig.collect(rig.add({port}, {.process = check}, kAnywhere));
    rig.run();
    EXPECT_EQ(values, sequence(100, 1));
  }
}

TEST(PinnedMemory, IsGivenOnRequestOrAheadOfAnUpload) {
  for (const auto& [asks, uploads] : {std::pair{false, false}, {true, false}, {false, true}}) {
    Rig rig;
    rig.options.device = DeviceChoice::Cuda;
    const Port source = rig.add_flow(
        {}, "TestSignalGenerator width=8 height=8 maxFrames=3 usePinnedMemory=" + to_string(asks));
    const Port valve = rig.add_flow({source}, "Valve noOfFramesToCapture=-1");
    const Port sink = rig.add_flow({valve}, "ExternalSinkModule");
    if (uploads) rig.add_flow({rig.add_flow({valve}, "CudaMemCopyH2D")}, "StatSink");
    const auto port = rig.pipeline().port(sink.id);
    EXPECT_TRUE(rig.run().succeeded());
    int frames = 0;
    for (; const Frame frame = port->pop(); ++frames) {
      EXPECT_EQ(frame->payload.memory() == MemoryType::HostPinned, asks || uploads);
    }
    EXPECT_EQ(frames, 3);
  }
}

TEST(Ports, CarryFramesThroughADeviceInOrderAndHoldTheProgramBack) {
  Rig rig;
  rig.settings.queue_size = 2;
  const Port source = rig.add_flow({}, "ExternalSourceModule");
  const Port sink = rig.add_flow({rig.add({source}, adding(1), kOnDevice)}, "ExternalSinkModule");
  const auto in = rig.pipeline().port(source.id);
  const auto out = rig.pipeline().port(sink.id);
  std::atomic<uint64_t> pushed = 0;
  const std::jthread giver([&] {
    while (pushed < 200 && in->push(host_frame({.index = 7}, pushed))) pushed += 1;
    in->close();
  });
  const std::jthread taker([&] {
    linger(5000);
    uint64_t popped = 0;
    for (; const Frame frame = out->pop(); ++popped) {
      EXPECT_LT(pushed, popped + 50);
      EXPECT_EQ(frame->info.index, popped);
      uint64_t value = 0;
      std::memcpy(&value, rig.device.resolve(frame->payload.bytes().data()), sizeof value);
      EXPECT_EQ(value, popped + 1);
    }
    EXPECT_EQ(popped, 200U);
  });
  EXPECT_EQ(rig.run().totals[Counter::RawDownloads], 0U);
}

TEST(Ports, AStopLosesNothingAndNeedsNobodyToPop) {
  Rig rig;
  const Port sink = rig.add_flow({rig.count_to(kEndless)}, "ExternalSinkModule");
  const auto out = rig.pipeline().port(sink.id);
  const std::jthread user([&] {
    wait_until([&] { return rig.counted > 9; });
    rig.pipeline().stop();
  });
  rig.run();
  Values values;
  while (const Frame frame = out->pop()) values.push_back(value_of(frame->payload));
  EXPECT_EQ(values, sequence(rig.counted));
}

TEST(Ports, RefuseMisuseAndCloseWhenTheRunIsAborted) {
  Rig rig;
  const Port source = rig.add_flow({}, "ExternalSourceModule");
  const Port step = rig.add(
      {source}, {.process = [](Frame&, StepContext&) { throw FatalError("E998", "full"); }});
  const Port sink = rig.add_flow({step}, "ExternalSinkModule");
  EXPECT_THROW(rig.pipeline().port(step.id), Error);
  const auto in = rig.pipeline().port(source.id);
  EXPECT_THROW(in->push(nullptr), Error);
  EXPECT_THROW(in->push(make_frame({})), Error);
  const Format format = host_payload(0).format;
  EXPECT_THROW(in->push(make_frame({.payload = {format}})), Error);
  MemoryPool& elsewhere = rig.device.pool(MemoryType::CudaDevice);
  EXPECT_THROW(in->push(make_frame({.payload = Payload::allocate(format, elsewhere)})), Error);
  while (in->push(host_frame({}, 1), std::chrono::milliseconds(0))) {
  }
  EXPECT_THAT(codes(rig.run()), ElementsAre("W912", "E998"));
  EXPECT_FALSE(in->push(host_frame({}, 1)));
  EXPECT_THROW(rig.pipeline().port(sink.id), Error);
}

}  // namespace
}  // namespace framelane::testing
