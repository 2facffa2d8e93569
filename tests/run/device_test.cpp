// Streams, fences and device memory, on the simulated device.

#include <set>

#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST(SimulatedDevice, HidesItsMemoryAndRefusesPageableCopies) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  SimulatedDevice device(1);
  const auto buffer = device.pool(MemoryType::CudaDevice).allocate(8);
  EXPECT_DEATH(*static_cast<volatile uint8_t*>(buffer->data()) = 1, "");
  uint8_t pageable = 0;
  EXPECT_THROW(device.create_stream()->copy({{buffer->data(), 1}, {&pageable, 1}, 1}), FatalError);
}

TEST(Device, AChainOnOneFrameSharesAStream) {
  std::set<void*> streams;
  std::atomic<bool> chain_done = false;
  Rig rig;
  // A stream that the chain has used stays busy, so only a preference can bring it back there.
  Script script = adding(1);
  script.process = [&, add = script.process](Frame& frame, StepContext& context) {
    streams.insert(context.stream().native());
    SimulatedDevice::launch(context.stream(),
                            [&] { wait_until([&] { return chain_done.load(); }); });
    add(frame, context);
  };
  Port port = rig.count_to(1);
  for (int step = 0; step < 3; ++step) port = rig.add({port}, script, kOnDevice);
  const Values& values =
      rig.collect(rig.add({port}, {.finish = [&](StepContext&) { chain_done = true; }}, kAnywhere));
  rig.run();
  EXPECT_THAT(values, ElementsAre(3));
  EXPECT_EQ(streams.size(), 1U);
}

TEST(Device, NoWorkerWaitsForAResult) {
  std::atomic<int> waiting = 0;
  Rig rig;
  rig.options.threads = 1;
  const auto measure = [&](Frame& frame, StepContext& context) {
    waiting += 1;
    SimulatedDevice::launch(context.stream(), [&] { wait_until([&] { return waiting >= 3; }); });
    context.resume_when_done([frame](StepContext& resumed) { resumed.emit(frame); });
  };
  const Port step = rig.add({rig.count_to(20)}, {.process = measure}, kOnDevice);
  const Values& values = rig.collect(step);
  EXPECT_EQ(step_report(rig.run(), step).counters[Counter::Syncs], 20U);
  EXPECT_EQ(values, sequence(20));
}

TEST(Device, AContinuationMayWorkOnItsCallsInputsAndOutputs) {
  Rig rig;
  const auto two_passes = [](Frame& frame, StepContext& context) {
    const Payload result = compute(
        {frame->payload}, [](const Values&) { return 7; }, context);
    context.resume_when_done([frame, result](StepContext& resumed) {
      SimulatedDevice::launch(resumed.stream(), [] { linger(); });
      compute_into(
          result, {result, frame->payload}, [](const Values& in) { return in[0] + in[1]; },
          resumed);
      resumed.emit(with_payload(frame, result));
    });
  };
  const Values& values =
      rig.collect(rig.add({rig.count_to(50)}, {.process = two_passes}, kOnDevice));
  rig.run();
  EXPECT_EQ(values, sequence(50, 7));
}

TEST(Device, PerStreamKernelsKeepEachStreamsOrderAcrossEvents) {
  std::array<Values, 3> seen;
  Rig rig;
  const auto mark = [](Frame& frame, StepContext& context) {
    if (frame->info.index % 2 == 0) return context.emit(frame);
    context.emit_event({EventKind::Flush, frame->info});
  };
  const auto note = [&](const FrameInfo& info, StepContext& context) {
    SimulatedDevice::launch(context.stream(),
                            [&seen, info] { seen[info.stream].push_back(info.index / 3); });
    linger(50);
  };
  rig.add(
      {rig.add({rig.count_to(300, 3)}, {.process = mark})},
      {.traits = {.kind = StepKind::PerStream},
       .process = [&](Frame& frame, StepContext& context) { note(frame->info, context); },
       .on_event = [&](const Event& event, StepContext& context) { note(event.info, context); }},
      {.device = DeviceKind::Cuda, .outputs = 0});
  rig.run();
  EXPECT_THAT(seen, Each(sequence(100)));
}

TEST(Device, PerStreamKernelsOfDifferentStreamsOverlap) {
  std::atomic<int> started = 0;
  Rig rig;
  const auto produce = [next = uint32_t{0}](StepContext& context) mutable {
    context.emit(make_frame({.info = {.stream = next}}));
    return ++next < 2;
  };
  const auto meet = [&](Frame&, StepContext& context) {
    SimulatedDevice::launch(context.stream(), [&] {
      started += 1;
      wait_until([&] { return started == 2; });
    });
  };
  rig.add({rig.add({}, {.produce = produce}, kOnDevice)},
          {.traits = {.kind = StepKind::PerStream}, .process = meet},
          {.device = DeviceKind::Cuda, .outputs = 0});
  EXPECT_EQ(rig.run().streams, 2);
}

TEST(Device, RefusedFramesTakeTheFallBackAndKeepTheirPlace) {
  Rig rig;
  Script script = adding(1, {.max_batch = 4});
  script.process = [add = script.process](Frame& frame, StepContext& context) {
    frame->info.index % 4 == 1 ? context.refuse(frame) : add(frame, context);
  };
  const Port step =
      rig.add({rig.count_to(40)}, script, {.device = DeviceKind::Cuda, .fallback = adding(1)});
  const Values& values = rig.collect(step);
  const StepReport report = step_report(rig.run(), step);
  EXPECT_EQ(values, sequence(40, 1));
  EXPECT_EQ(report.fell_back, 10U);
  EXPECT_EQ(report.frames_out, 40U);
  EXPECT_EQ(report.counters[Counter::RawDownloads], 10U);
}

TEST(Device, AFrameTooLargeForItsMemoryFailsAlone) {
  Rig rig;
  rig.device.limit_memory(size_t{1} << 20);
  rig.options.optimisations.batching = false;
  const auto inflate = [](Frame& frame, StepContext& context) {
    context.emit(frame->info.index == 2 ? host_frame(frame->info, 2, size_t{2} << 20) : frame);
  };
  const Values& values = rig.collect(
      rig.add({rig.add({rig.count_to(5)}, {.process = inflate})}, adding(0), kOnDevice));
  const RunReport report = rig.run();
  EXPECT_THAT(values, ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(codes(report), ElementsAre("E801"));
  EXPECT_FALSE(report.aborted);
}

TEST(Device, AFrameTooLargeForItsMemorySparesItsBatch) {
  Rig rig;
  rig.device.limit_memory(size_t{1} << 20);
  const auto produce = [](StepContext& context) {
    for (uint64_t index = 0; index < 4; ++index) {
      context.emit(
          host_frame({.index = index}, index, index == 2 ? size_t{2} << 20 : kSmallPayload));
    }
    return false;
  };
  const Values& values =
      rig.collect(rig.add({rig.add({}, {.produce = produce})}, adding(0), kOnDevice));
  EXPECT_THAT(codes(rig.run()), ElementsAre("E801"));
  EXPECT_THAT(values, ElementsAre(0, 1, 3));
}

TEST(Device, WhateverItsMemoryEachFrameArrivesOrIsNamed) {
  constexpr uint64_t kFrames = 60;
  constexpr size_t kBytes = size_t{16} << 10;
  for (const uint32_t room_in_frames : {0, 2, 3, 5, 9, 17, 33, 400}) {
    Rig rig(room_in_frames);
    rig.device.limit_memory(room_in_frames * kBytes);
    const Port first =
        rig.add({rig.count_to(kFrames, 1, kBytes)}, adding(0, {.max_batch = 8}), kOnDevice);
    const Values& values = rig.collect(rig.add({first}, adding(0), kOnDevice));
    const RunReport report = rig.run();
    EXPECT_FALSE(report.aborted);
    EXPECT_EQ(codes(report), std::vector<std::string>(kFrames - values.size(), "E801"));
    EXPECT_TRUE(std::ranges::includes(sequence(kFrames), values));
    EXPECT_TRUE(room_in_frames > 2 || values.empty());
    EXPECT_TRUE(room_in_frames < 400 || values.size() == kFrames);
  }
}

TEST(Device, ABatchTooLargeForItsMemoryFailsByNameAndFitsWithoutBatching) {
  const auto produce = [](StepContext& context) {
    for (uint64_t index = 0; index < 4; ++index) context.emit(host_frame({.index = index}, index));
    return false;
  };
  const auto use_workspace = [](std::span<Frame> frames, StepContext& context) {
    context.device().pool(MemoryType::CudaDevice).allocate(frames.size() << 20);
    for (Frame& frame : frames) context.emit(frame);
  };
  for (const bool batching : {true, false}) {
    Rig rig;
    rig.device.limit_memory(size_t{2} << 20);
    rig.options.optimisations.batching = batching;
    const Values& values = rig.collect(rig.add(
        {rig.add({}, {.produce = produce})},
        {.traits = {.kind = StepKind::Serial, .max_batch = 4}, .process_all = use_workspace},
        kOnDevice));
    EXPECT_EQ(codes(rig.run()), std::vector<std::string>(batching ? 4 : 0, "E801"));
    EXPECT_EQ(values, sequence(batching ? 0 : 4));
  }
}

TEST(Device, TheRunGoesOnWhenMemoryComesBack) {
  Rig rig;
  rig.device.limit_memory(0);
  const auto free_memory = [&](const Event&, StepContext&) { rig.device.limit_memory(SIZE_MAX); };
  const Port step = rig.add({rig.count_to(1000)}, adding(0), kOnDevice);
  const Values& values = rig.collect(rig.add({step}, {.on_event = free_memory}, kAnywhere));
  const RunReport report = rig.run();
  EXPECT_GT(report.frames_failed, 0U);
  EXPECT_EQ(values.size() + report.frames_failed, 1000U);
  EXPECT_THAT(values, ::testing::Contains(999));
}

TEST(Device, ItsLossEndsTheRunWithOneError) {
  Rig rig;
  const auto lose = [&](Frame& frame, StepContext& context) {
    if (frame->info.index == 30)
      SimulatedDevice::launch(context.stream(), [&] { rig.device.lose(); });
    context.emit(frame);
  };
  const Values& values =
      rig.collect(rig.add({rig.count_to(UINT64_MAX)}, {.process = lose}, kOnDevice));
  const RunReport report = rig.run();
  EXPECT_TRUE(report.aborted);
  EXPECT_THAT(codes(report), ElementsAre("E802"));
  EXPECT_EQ(values, sequence(values.size()));
}

TEST(Device, CopiesAreCountedAndNoPoolGrowsOnceWarm) {
  constexpr uint64_t kFrames = 2 * kWarmUpFrames;
  constexpr size_t kBytes = 512;  // A pool that did not reuse them would have to grow.
  Rig rig;
  const Port source = rig.count_to(kFrames, 1, kBytes);
  const Port first = rig.add({source}, adding(1), kOnDevice);
  const Values& values = rig.collect(rig.add({first}, adding(1), kOnDevice));
  const RunReport report = rig.run();
  EXPECT_EQ(values, sequence(kFrames, 2));
  EXPECT_EQ(report.device_name, "simulated");
  EXPECT_EQ(report.totals[Counter::RawUploads], kFrames);
  EXPECT_EQ(report.totals[Counter::RawUploadBytes], kFrames * kBytes);
  EXPECT_EQ(report.totals[Counter::RawDownloads], kFrames);
  EXPECT_EQ(report.totals[Counter::RawDownloadBytes], kFrames * kBytes);
  EXPECT_EQ(report.totals[Counter::KernelLaunches], 2 * kFrames);
  EXPECT_THAT(report.totals[Counter::Syncs],
              ::testing::AllOf(::testing::Gt(0U), ::testing::Le(kFrames)));
  EXPECT_EQ(step_report(report, first).counters[Counter::Syncs], 0U);
  EXPECT_GE(report.device_memory.allocations, 1U);
  EXPECT_EQ(report.device_memory.warm_allocations, 0U);
  EXPECT_EQ(report.pinned_memory.warm_allocations, 0U);
  EXPECT_EQ(report.host_memory.warm_allocations, 0U);
}

TEST(Device, CopiesOfRecordsAreNotCountedAsRaw) {
  const auto layout =
      std::make_shared<const RecordLayout>(RecordLayout{"points", 8, {{.name = "xy", .count = 2}}});
  const auto produce = [&](StepContext& context) {
    context.emit(make_frame({{}, Payload::allocate(RecordsFormat{layout, 8}, host_pool())}));
    return false;
  };
  Rig rig;
  rig.add({rig.add({rig.add({}, {.produce = produce})}, {}, kOnDevice)}, {}, kSink);
  const Counters totals = rig.run().totals;
  EXPECT_EQ(totals[Counter::RecordUploads], 1U);
  EXPECT_EQ(totals[Counter::RecordUploadBytes], 64U);
  EXPECT_EQ(totals[Counter::RecordDownloads], 1U);
  EXPECT_EQ(totals[Counter::RecordDownloadBytes], 64U);
  EXPECT_EQ(totals[Counter::RawUploads] + totals[Counter::RawDownloads], 0U);
}

}  // namespace
}  // namespace framelane::testing
