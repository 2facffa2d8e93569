// Steering a run from outside, ending it early, and what it reports.

#include <algorithm>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "rig.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;

constexpr uint64_t kEndless = UINT64_MAX;

TEST(Control, LivePropertiesAndCommandsArriveBetweenFramesInOrder) {
  std::atomic<int> calls = 0;
  uint64_t gain = 0;
  Rig rig;
  const Script script{.process =
                          [&](Frame& frame, StepContext& context) {
                            calls += 1;
                            linger(50);
                            context.emit(host_frame(frame->info, gain));
                            calls -= 1;
                          },
                      .reconfigure =
                          [&](const Properties& properties) {
                            EXPECT_EQ(calls, 0);
                            EXPECT_EQ(properties.integer("gain"), ++gain);
                          },
                      .on_command =
                          [&](const Command& command, StepContext& context) {
                            EXPECT_EQ(calls, 0);
                            context.emit(host_frame({}, gain + command.arguments.integer("extra")));
                            gain = 1000;
                            rig.pipeline().stop();
                            return true;
                          }};
  const Port step = rig.add({rig.count_to(kEndless)}, script);
  const Values& values = rig.collect(step);
  Pipeline& pipeline = rig.pipeline();
  pipeline.set(step.id, "gain", int64_t{1});
  const std::jthread user([&] {
    for (int64_t value = 2; value <= 10; ++value) {
      wait_until([&] { return pipeline.progress().done >= 10 * static_cast<uint64_t>(value); });
      pipeline.set(step.id, "gain", std::to_string(value));
    }
    Command command{"export"};
    command.arguments.set("extra", int64_t{100});
    pipeline.send(step.id, command);
  });
  EXPECT_TRUE(rig.run().succeeded());
  EXPECT_EQ(values.at(0), 1U);
  EXPECT_TRUE(std::ranges::is_sorted(values));
  EXPECT_EQ(std::ranges::count(values, 110), 1);
}

TEST(Control, RefusesBadChangesAndWarnsOfUnknownCommands) {
  Rig rig;
  const Port step = rig.add({rig.count_to(3)}, {});
  rig.collect(step);
  EXPECT_THROW(rig.pipeline().set("nobody", "gain", int64_t{1}), Error);
  EXPECT_THROW(rig.pipeline().set(step.id, "colour", int64_t{1}), Error);
  EXPECT_THROW(rig.pipeline().set(step.id, "gain", int64_t{-1}), Error);
  EXPECT_THROW(rig.pipeline().send("nobody", {"seek"}), Error);
  rig.pipeline().send(step.id, {"seek"});
  EXPECT_THAT(codes(rig.run()), ElementsAre("W900"));
}

TEST(Control, ACompositesIdReachesItsPartsAndNoOthers) {
  std::mutex mutex;
  std::multiset<int64_t> gains;
  std::atomic<int> commands = 0;
  Rig rig;
  const Port source = rig.count_to(3);
  const Port part = rig.add({source}, {.reconfigure =
                                           [&](const Properties& properties) {
                                             const std::lock_guard lock(mutex);
                                             gains.insert(properties.integer("gain"));
                                           },
                                       .on_command =
                                           [&](const Command& command, StepContext&) {
                                             return command.name == "count" && ++commands == 1;
                                           }});
  const Port sink = rig.add({part}, {.process = [](Frame&, StepContext&) {}}, kSink);
  Registry& registry = *rig.options.registry;
  const auto add_pair = [&](const std::string& name, const std::string& type) {
    registry.add({.name = name,
                  .pins = registry.find(part.id)->pins,
                  .expand = [type](const Properties&, const Facts&) {
                    return std::vector<CompositePart>{{"a", type}, {"b", type}};
                  }});
  };
  add_pair("Two", part.id);
  add_pair("Four", "Two");
  // The second one's id is what a part of the first would have had.
  Pipeline pipeline(parse_line_pipeline(source.id + " ! Four id=x ! Two id=x_a ! " + sink.id),
                    rig.options);
  pipeline.set("x", "gain", int64_t{4});
  pipeline.set("x_a", "gain", int64_t{2});
  pipeline.set("x_a_b", "gain", int64_t{1});
  EXPECT_THROW(pipeline.set("x", "gain", int64_t{-1}), Error);
  try {
    pipeline.set("x", "colour", int64_t{1});
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.diagnostic().fix, "these can: gain");
  }
  pipeline.send("x", {"count"});
  pipeline.send("x", {"seek"});
  EXPECT_THAT(codes(pipeline.run()), ElementsAre("W900"));
  EXPECT_THAT(gains, ElementsAre(1, 2, 2, 4, 4, 4, 4));
  EXPECT_EQ(commands, 4);
}

/// Sends each frame with the gain that was in force for it.
Script showing_gain(const std::shared_ptr<uint64_t>& gain, StepTraits traits) {
  const auto process = [gain](Frame& frame, StepContext& context) {
    const auto show = [now = *gain](const Values&) { return now; };
    context.emit(with_payload(frame, compute({frame->payload}, show, context)));
  };
  return {.traits = traits, .process = process, .reconfigure = [gain](const Properties& changed) {
            *gain = changed.integer("gain");
          }};
}

TEST(Control, ATimedChangeTakesEffectAtExactlyItsFrameInEveryKindOfStep) {
  const std::pair<StepTraits, Module> steps[] = {{{}, {}},
                                                 {{.cheap = true}, {}},
                                                 {{.kind = StepKind::Serial, .cheap = true}, {}},
                                                 {{.kind = StepKind::Blocking}, {}},
                                                 {{.max_batch = 16}, kOnDevice}};
  Values expected(100, 1);
  std::fill(expected.begin() + 37, expected.end(), 5);
  std::fill(expected.begin() + 38, expected.end(), 7);
  for (const auto& [traits, module] : steps) {
    Rig rig;
    // The step before it starts late, so the frames that enter the two do not tally.
    const auto skip_ten = [](Frame& frame, StepContext& context) {
      if (frame->info.index >= 10) context.emit(host_frame({.index = frame->info.index - 10}, 0));
    };
    const Port late = rig.add({rig.count_to(kEndless)},
                              {.traits = {.kind = StepKind::Serial}, .process = skip_ten});
    const Port step = rig.add({late}, showing_gain(std::make_shared<uint64_t>(1), traits), module);
    const Values& values = rig.collect(step);
    rig.pipeline().control("at 38 set " + step.id + ".gain=7");
    rig.pipeline().set(step.id, "gain", int64_t{5}, 37);
    rig.pipeline().stop_at(110);
    EXPECT_THAT(codes(rig.run()), ElementsAre());
    EXPECT_EQ(values, expected);
  }
}

TEST(Control, ARefusedOrUnreachedRequestIsOnlyAWarning) {
  Rig rig;
  rig.settings.on_error = ErrorPolicy::StopPipeline;
  const auto refuse = [](const Command&, StepContext&) -> bool { throw Error("E999", "no"); };
  const Port step = rig.add({rig.count_to(5)}, {.on_command = refuse});
  const Values& values = rig.collect(step);
  rig.pipeline().send(step.id, {"seek"}, 2);
  rig.pipeline().send(step.id, {"seek"}, 5);
  const RunReport report = rig.run();
  EXPECT_THAT(codes(report), ElementsAre("W915", "W917"));
  EXPECT_TRUE(report.succeeded());
  EXPECT_EQ(values, sequence(5));
}

TEST(Settings, QueueSizeBoundsHowFarASourceRunsAhead) {
  for (const size_t size : {1, 50}) {
    Rig rig;
    rig.settings.queue_size = size;
    const auto dawdle = [&](Frame& frame, StepContext&) {
      if (frame->info.index == 0) wait_until([&] { return rig.counted > size; });
      linger(50);
      EXPECT_LE(rig.counted, frame->info.index + 1 + size);
    };
    rig.add({rig.count_to(100)}, {.traits = {.kind = StepKind::Blocking}, .process = dawdle},
            kSink);
    EXPECT_TRUE(rig.run().succeeded());
  }
}

TEST(Settings, StopPipelineFinishesTheFramesBeforeTheFirstFailureAndNoOthers) {
  for (const Module& module : {Module{}, kOnDevice}) {
    Rig rig;
    rig.settings.on_error = ErrorPolicy::StopPipeline;
    Script script = adding(0);
    script.process = [pass = script.process](Frame& frame, StepContext& context) {
      if (frame->info.index == 20) linger(2000);
      if (frame->info.index == 20 || frame->info.index == 22) throw Error("E999", "damaged");
      pass(frame, context);
    };
    bool finished = false;
    const Port failing = rig.add({rig.count_to(kEndless)}, script, module);
    const Values& values =
        rig.collect(rig.add({failing}, {.finish = [&](StepContext&) { finished = true; }}));
    const RunReport report = rig.run();
    EXPECT_EQ(values, sequence(20));
    EXPECT_TRUE(finished && report.stopped && !report.succeeded());
    EXPECT_EQ(std::ranges::count(codes(report), "W914"), 1);
  }
}

TEST(Settings, RestartModuleFlushesASerialStepAndMakesItAnewWithItsLiveValues) {
  for (const ErrorPolicy policy : {ErrorPolicy::SkipFrame, ErrorPolicy::RestartModule}) {
    Rig rig;
    rig.settings.on_error = policy;
    int reconfigured = 0;
    // Each step that is made has a copy of this, and so a count of its own.
    const auto count = [seen = uint64_t{0}](Frame& frame, StepContext& context) mutable {
      if (frame->info.index == 3) throw Error("E999", "damaged");
      context.emit(host_frame(frame->info, seen++));
    };
    const Port step = rig.add(
        {rig.count_to(6)},
        {.traits = {.kind = StepKind::Serial},
         .process = count,
         .finish = [](StepContext& context) { context.emit(host_frame({}, 99)); },
         .reconfigure = [&](const Properties& now) { reconfigured += now.integer("gain") == 4; }});
    const Values& values = rig.collect(step);
    rig.pipeline().set(step.id, "gain", int64_t{4});
    EXPECT_EQ(rig.run().frames_failed, 1U);
    const bool restarts = policy == ErrorPolicy::RestartModule;
    EXPECT_EQ(values, (restarts ? Values{0, 1, 2, 99, 0, 1, 99} : Values{0, 1, 2, 3, 4, 99}));
    EXPECT_EQ(reconfigured, restarts ? 2 : 1);
  }
}

TEST(Ending, StopFinishesEveryFrameThatWasRead) {
  bool finished = false;
  Rig rig;
  const auto stop_at_fifty = [&](Frame& frame, StepContext& context) {
    if (frame->info.index == 50) rig.pipeline().stop();
    context.emit(frame);
  };
  const Port port = rig.add({rig.count_to(kEndless)}, adding(1), kOnDevice);
  const Values& values = rig.collect(rig.add(
      {port}, {.process = stop_at_fifty, .finish = [&](StepContext&) { finished = true; }}));
  const RunReport report = rig.run();
  EXPECT_TRUE(report.stopped && report.succeeded() && finished);
  EXPECT_EQ(values, sequence(rig.counted, 1));
  EXPECT_EQ(report.frames_read, rig.counted);
}

TEST(Ending, StopBeforeTheRunReadsNothing) {
  Rig rig;
  rig.collect(rig.count_to(kEndless));
  rig.pipeline().stop();
  EXPECT_TRUE(rig.run().stopped);
  EXPECT_EQ(rig.counted, 0U);
}

TEST(Ending, TheFrameLimitHoldsForEachSource) {
  for (const uint64_t limit : {0, 1, 7}) {
    Rig rig;
    rig.options.frame_limit = limit;
    const auto in_threes = [next = uint64_t{0}](StepContext& context) mutable {
      for (int frame = 0; frame < 3; ++frame) context.emit(host_frame({}, next++));
      return true;
    };
    const Values& single = rig.collect(rig.count_to(kEndless));
    const Values& bursts = rig.collect(rig.add({}, {.produce = in_threes}));
    EXPECT_EQ(rig.run().frames_read, 2 * limit);
    EXPECT_EQ(single, sequence(limit));
    EXPECT_EQ(bursts, sequence(limit));
  }
}

TEST(Ending, AFatalErrorStopsEndlessAndStalledStepsAndSkipsFinish) {
  Rig rig;
  rig.options.on_diagnostic = [&](const Diagnostic&) { rig.pipeline().stop(); };
  const auto stall = [](StepContext& context) {
    wait_until([&] { return context.stop_requested(); });
    return true;
  };
  Script script = adding(1);
  script.process = [add = script.process](Frame& frame, StepContext& context) {
    add(frame, context);  // Its kernel still needs the buffers.
    if (frame->info.index >= 20) throw FatalError("E998", "the disk is full");
  };
  script.finish = [](StepContext&) { ADD_FAILURE() << "finish() ran"; };
  rig.collect(rig.add({}, {.traits = {.kind = StepKind::Blocking}, .produce = stall}));
  const Values& values = rig.collect(rig.add({rig.count_to(kEndless)}, script, kOnDevice));
  const RunReport report = rig.run();
  EXPECT_TRUE(report.aborted);
  EXPECT_THAT(codes(report), ElementsAre("E998"));
  EXPECT_LE(values.size(), 20U);
}

TEST(Ending, AnyOtherExceptionCostsOnlyItsFrame) {
  Rig rig;
  const auto misbehave = [](Frame& frame, StepContext& context) {
    if (frame->info.index == 1) throw std::bad_alloc();
    context.emit_on(frame->info.index == 3 ? 5 : 0, frame);
  };
  const Values& values = rig.collect(
      rig.add({rig.count_to(5)}, {.traits = {.kind = StepKind::Serial}, .process = misbehave}));
  const RunReport report = rig.run();
  EXPECT_THAT(values, ElementsAre(0, 2, 4));
  EXPECT_THAT(codes(report), ElementsAre("E801", "E900"));
  EXPECT_FALSE(report.succeeded() || report.aborted);
}

TEST(Reports, TotalsAndProgressCountLostFramesToo) {
  Rig rig;
  const auto lossy = [](Frame& frame, StepContext& context) {
    context.count_named("looked_at", 2);
    context.report({.severity = Severity::Warning, .code = "W999"});
    frame->info.index % 10 == 0 ? context.fail(frame->info, {.code = "E999"}) : context.emit(frame);
  };
  const Port step = rig.add({rig.count_to(40)}, {.process = lossy});
  rig.collect(step);
  EXPECT_EQ(rig.pipeline().progress().total, 40U);
  EXPECT_EQ(rig.pipeline().progress().done, 0U);
  const RunReport report = rig.run();
  EXPECT_EQ(rig.pipeline().progress().done, 40U);
  EXPECT_EQ(std::ranges::count(codes(report), "W999"), 6) << "five, and one for the rest";

  const auto stats = nlohmann::json::parse(to_json(report));
  EXPECT_EQ(stats["frames_read"], 40);
  EXPECT_EQ(stats["frames_failed"], 4);
  EXPECT_EQ(stats["steps"][1]["frames_in"], 40);
  EXPECT_EQ(stats["steps"][1]["frames_out"], 36);
  EXPECT_EQ(stats["steps"][1]["counts"]["looked_at"], 80);
  EXPECT_EQ(stats["steps"][2]["frames_in"], 36);
}

TEST(Reports, TheTraceHasASpanForEachCallOnTheHostAndOnTheDevice) {
  const TempFolder folder;
  Rig rig;
  rig.options.trace_file = folder / "trace.json";
  const Port step = rig.add({rig.count_to(20)}, adding(1), kOnDevice);
  rig.collect(step);
  const RunReport report = rig.run();
  const auto trace = nlohmann::json::parse(std::ifstream(rig.options.trace_file));
  std::map<std::string, uint64_t> phases;
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("name") != step.id) continue;
    phases[event.at("ph")] += 1;
    EXPECT_GE(event.at("ts").get<double>(), 0);
    EXPECT_GE(event.value("dur", 0.0), 0);
  }
  EXPECT_EQ(phases["X"], step_report(report, step).calls);
  EXPECT_EQ(phases["b"], 20U);
  EXPECT_EQ(phases["e"], 20U);
}

TEST(Reports, AnUnwritableTraceIsRefusedBeforeAnyFrameIsRead) {
  const TempFolder folder;
  Rig rig;
  rig.options.trace_file = folder / "absent/trace.json";
  rig.collect(rig.count_to(5));
  EXPECT_THAT(codes(rig.run()), ElementsAre("E904"));
  EXPECT_EQ(rig.counted, 0U);
}

}  // namespace
}  // namespace framelane::testing
