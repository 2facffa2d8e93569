// The figures of a run while it goes on: counts, queues and latency.

#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <thread>

#include "framelane/log.h"
#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;

constexpr int kPauseMicroseconds = 2000;
constexpr double kPause = kPauseMicroseconds * 1e-6;

uint64_t bucket_total(const Latency& latency) {
  return std::accumulate(latency.buckets.begin(), latency.buckets.end(), uint64_t{0});
}

/// Fails the frames with odd indices.
const Script kFailsOdd{.process = [](Frame& frame, StepContext& context) {
  if (frame->info.index % 2 == 1) throw Error("E999", "odd");
  context.emit(frame);
}};

TEST(Statistics, AreEmptyBeforeTheRunAndFixedAfterIt) {
  Rig rig;
  rig.collect(rig.add({rig.count_to(50)}, {}));
  const RunReport before = rig.pipeline().statistics();
  EXPECT_FALSE(before.running);
  EXPECT_EQ(before.steps.size(), 3U);
  EXPECT_EQ(before.frames_read, 0U);
  EXPECT_EQ(before.seconds, 0);
  EXPECT_EQ(before.host_memory.allocations, 0U);

  const RunReport report = rig.run();
  EXPECT_FALSE(report.running);
  EXPECT_EQ(report.frames_read, 50U);
  EXPECT_EQ(report.steps[1].latency.frames, 0U) << "nobody asked for latency";
  rig.pipeline().stop();
  EXPECT_EQ(to_json(rig.pipeline().statistics()), to_json(report));
}

TEST(Statistics, OnlyGrowWhileOtherThreadsReadThem) {
  Rig rig;
  rig.options.on_diagnostic = [](const Diagnostic&) {};
  const Port device = rig.add({rig.count_to(2000, 3)}, adding(1), kOnDevice);
  const Port counting = rig.add({device}, {.traits = {.kind = StepKind::PerStream},
                                           .process = [](Frame& frame, StepContext& context) {
                                             context.count_named("dropped", 1);
                                             context.emit(frame);
                                           }});
  rig.collect(rig.add({counting}, kFailsOdd));
  Pipeline& pipeline = rig.pipeline();
  pipeline.measure_latency();
  const auto watch = [&](const std::stop_token& stop) {
    for (RunReport last = pipeline.statistics(); !stop.stop_requested(); linger(50)) {
      RunReport now = pipeline.statistics();
      EXPECT_GE(now.frames_read, last.frames_read);
      EXPECT_GE(now.frames_failed, last.frames_failed);
      EXPECT_GE(now.frames_dropped, last.frames_dropped);
      for (const StepReport& step : now.steps) {
        EXPECT_EQ(bucket_total(step.latency), step.latency.frames);
      }
      last = std::move(now);
    }
  };
  const std::array watchers{std::jthread(watch), std::jthread(watch)};
  const RunReport report = rig.run();
  EXPECT_EQ(report.frames_dropped, 2000U);
  EXPECT_EQ(report.steps.back().end_to_end.frames, 2000 - report.frames_failed);
  for (const StepReport& step : std::span(report.steps).first(report.steps.size() - 1)) {
    EXPECT_EQ(step.latency.frames, step.frames_out) << step.id;
    EXPECT_EQ(step.end_to_end.frames, 0U) << step.id;
  }
}

TEST(Statistics, ShowTheQueueBeforeAStalledStep) {
  Rig rig;
  rig.settings.queue_size = 5;
  Port slow;
  QueueReport seen;
  const auto queue = [&] { return step_report(rig.pipeline().statistics(), slow).queue; };
  slow = rig.add({rig.count_to(100)}, {.traits = {.kind = StepKind::Blocking},
                                       .process = [&](Frame& frame, StepContext& context) {
                                         if (frame->info.index == 0) {
                                           wait_until([&] { return queue().frames == 5; });
                                           seen = queue();
                                           EXPECT_TRUE(rig.pipeline().statistics().running);
                                         }
                                         context.emit(frame);
                                       }});
  rig.collect(slow);
  const QueueReport after = step_report(rig.run(), slow).queue;
  EXPECT_EQ(seen.capacity, 5U);
  EXPECT_GE(seen.bytes, 5 * kSmallPayload);
  EXPECT_EQ(after.frames, 0U);
  EXPECT_EQ(after.peak_frames, 5U);
}

TEST(Statistics, CountAValvesDropsAsTheyHappen) {
  Rig rig;
  rig.options.on_diagnostic = [](const Diagnostic&) {};
  rig.collect(rig.add_flow({rig.count_to(UINT64_MAX)}, "Valve noOfFramesToCapture=0"));
  Pipeline& pipeline = rig.pipeline();
  const std::jthread user([&] {
    wait_until([&] { return pipeline.statistics().frames_dropped > 0; });
    pipeline.stop();
  });
  const RunReport report = rig.run();
  EXPECT_EQ(report.frames_dropped, report.frames_read);
}

TEST(Statistics, MayBeReadByAListenerAndByALogSink) {
  for (const bool has_listener : {true, false}) {
    Rig rig;
    std::atomic<int> heard = 0;
    const auto listen = [&](const Diagnostic& diagnostic) {
      EXPECT_EQ(diagnostic.code, "E999");
      EXPECT_GT(rig.pipeline().statistics().frames_failed, 0U);
      heard += 1;
    };
    rig.options.on_diagnostic = nullptr;
    if (has_listener) rig.options.on_diagnostic = listen;
    if (!has_listener) set_log_sink(listen);
    rig.collect(rig.add({rig.count_to(10)}, kFailsOdd));
    rig.run();
    set_log_sink({});
    EXPECT_EQ(heard, 5);
  }
}

TEST(Latency, CoversEveryStepFromTheSourceToTheSink) {
  const Script pausing{.process = [](Frame& frame, StepContext& context) {
    linger(kPauseMicroseconds);
    context.emit(host_frame({.index = frame->info.index + 1000}, 0));
  }};
  Rig rig;
  const Port first = rig.add({rig.count_to(8)}, pausing);
  rig.collect(rig.add({first}, pausing));
  rig.pipeline().measure_latency();
  const RunReport report = rig.run();
  EXPECT_EQ(step_report(report, first).latency.frames, 8U);
  EXPECT_GE(step_report(report, first).latency.total_seconds, 8 * kPause);
  const Latency& whole = report.steps.back().end_to_end;
  EXPECT_EQ(whole.frames, 8U);
  EXPECT_GE(whole.total_seconds, 8 * 2 * kPause);
  EXPECT_LE(whole.longest_seconds, report.seconds);
}

TEST(Latency, FollowsFramesThatAStepHoldsAndNumbersAnew) {
  // As a decoder does, it sends each frame four calls later, with its time but another index.
  std::deque<Frame> held;
  uint64_t next = 0;
  const auto send = [&](StepContext& context) {
    context.emit(
        host_frame({.index = 500 + next++, .timestamp_ns = held[0]->info.timestamp_ns}, 0));
    held.pop_front();
  };
  Rig rig;
  const Port timed =
      rig.add({rig.count_to(12)}, {.process = [](Frame& frame, StepContext& context) {
                const auto time = static_cast<int64_t>(frame->info.index + 1);
                context.emit(host_frame({.timestamp_ns = time * 40'000'000}, 0));
              }});
  const Port delay = rig.add({timed}, {.traits = {.kind = StepKind::Serial},
                                       .process =
                                           [&](Frame& frame, StepContext& context) {
                                             linger(kPauseMicroseconds);
                                             held.push_back(frame);
                                             if (held.size() > 4) send(context);
                                           },
                                       .finish =
                                           [&](StepContext& context) {
                                             while (!held.empty()) send(context);
                                           }});
  rig.collect(delay);
  rig.pipeline().measure_latency();
  const RunReport report = rig.run();
  const Latency& latency = step_report(report, delay).latency;
  EXPECT_EQ(latency.frames, 12U);
  EXPECT_GE(latency.total_seconds, (8 * 5 + 4 + 3 + 2 + 1) * kPause);
  EXPECT_GE(report.steps.back().end_to_end.total_seconds, latency.total_seconds);
}

TEST(Latency, PutsEachTimeInTheFirstBucketThatHoldsIt) {
  std::mt19937 random(7);
  std::vector<double> times(kLatencyBounds.begin(), kLatencyBounds.end());
  while (times.size() < 1000) {
    times.push_back(std::pow(10, std::uniform_real_distribution(-6.0, 3.0)(random)));
  }
  Latency latency;
  for (const double time : times) latency.add(time);
  int64_t within = 0;
  for (size_t at = 0; at < kLatencyBounds.size(); ++at) {
    within += static_cast<int64_t>(latency.buckets[at]);
    EXPECT_EQ(within, std::ranges::count_if(
                          times, [&](double time) { return time <= kLatencyBounds[at]; }));
  }
  EXPECT_EQ(bucket_total(latency), times.size());
  EXPECT_EQ(latency.longest_seconds, std::ranges::max(times));
}

TEST(Latency, IsInTheJsonWithItsBucketsThatHoldFrames) {
  RunReport report{.steps = {{.id = "sink"}}};
  for (const double time : {0.25, 0.75, 0.875, 128.125}) report.steps[0].end_to_end.add(time);
  const auto step = nlohmann::json::parse(to_json(report))["steps"][0];
  EXPECT_TRUE(step.at("latency").is_null());
  EXPECT_EQ(step["end_to_end"], nlohmann::json::parse(R"({"frames": 4, "mean_seconds": 32.5,
      "max_seconds": 128.125, "buckets": {"0.25": 1, "1": 2, "inf": 1}})"));
}

TEST(LogSink, TakesWhatPassesTheThresholdWithoutPasswordsAndMayLogItself) {
  std::vector<std::string> lines;
  set_log_sink([&](const Diagnostic& line) {
    lines.push_back(line.code + "|" + line.message);
    if (line.code == "W999") log(Severity::Error, "from within");
  });
  log(Severity::Info, "hidden");
  log(Severity::Warning, "rtsp://me:secret@camera/1");
  log({.severity = Severity::Warning, .code = "W999", .message = "coded"});
  set_log_sink({});
  ::testing::internal::CaptureStderr();
  log(Severity::Warning, "restored");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "restored\n");
  EXPECT_THAT(lines, ElementsAre("|rtsp://me:***@camera/1", "W999|coded", "|from within"));
}

}  // namespace
}  // namespace framelane::testing
