// Neighbouring device steps whose work is one graph, on the simulated device.

#include <map>
#include <random>

#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const Module kInGraph{.device = DeviceKind::Cuda, .shares_graph = true};

struct Job {
  const uint8_t* from;
  const uint8_t* to;
  uint32_t stream;
};

using Kernel = std::function<uint64_t(uint64_t value, uint32_t stream)>;

/// One launch for all of `frames`, which finds them through its parameters alone.
void launch_batch(std::span<Frame> frames, const Kernel& kernel, StepContext& context) {
  std::vector<Job> jobs;
  for (const Frame& frame : frames) {
    Payload result = context.allocate(frame->payload.format, MemoryType::CudaDevice);
    jobs.push_back({frame->payload.planes[0].data, result.planes[0].data, frame->info.stream});
    context.emit(with_payload(frame, std::move(result)));
  }
  const auto* device = &dynamic_cast<SimulatedDevice&>(context.device());
  const auto run = [device, kernel, count = jobs.size()](const uint8_t* parameters) {
    for (const Job& job : std::span(reinterpret_cast<Job*>(device->resolve(parameters)), count)) {
      const uint64_t value = *reinterpret_cast<uint64_t*>(device->resolve(job.from));
      std::fill_n(reinterpret_cast<uint64_t*>(device->resolve(job.to)),
                  kSmallPayload / sizeof value, kernel(value, job.stream));
    }
  };
  const auto* bytes = reinterpret_cast<const uint8_t*>(jobs.data());
  context.launch({.parameters = {bytes, bytes + jobs.size() * sizeof(Job)},
                  .shape = {jobs.size()},
                  .enqueue = [run](void* stream, const uint8_t* parameters) {
                    SimulatedDevice::launch(stream, [=] { run(parameters); });
                  }});
}

Script launching(const Kernel& kernel, StepTraits traits = {.max_batch = 8}) {
  return {.traits = traits, .process_all = [kernel](std::span<Frame> frames, StepContext& context) {
            launch_batch(frames, kernel, context);
          }};
}

Kernel plus(uint64_t amount) {
  return [amount](uint64_t value, uint32_t) { return value + amount; };
}

/// Each result depends on all the earlier values of its stream, and on their order.
Kernel hashing() {
  return [state = std::make_shared<std::array<uint64_t, 4>>()](uint64_t value, uint32_t stream) {
    return state->at(stream) = state->at(stream) * 31 + value;
  };
}

uint64_t graph_launches(const RunReport& report) {
  uint64_t total = 0;
  for (const StepReport& step : report.steps) total += step.counters[Counter::GraphLaunches];
  return total;
}

const PlanStep& planned(Rig& rig, const Port& port) {
  return *std::ranges::find(rig.pipeline().plan().steps, port.id, &PlanStep::id);
}

TEST(SharedGraph, ThreeStepsAreOneLaunchForEachBatch) {
  Rig rig;
  const Port first = rig.add({rig.count_to(200)}, launching(plus(1)), kInGraph);
  const Port second = rig.add({first}, launching(plus(10), {.max_batch = 4}), kInGraph);
  const Port third = rig.add({second}, launching(plus(100)), kInGraph);
  const Values& values = rig.collect(third);
  EXPECT_THAT(planned(rig, third).reason, HasSubstr("in one CUDA graph with '" + second.id));
  const RunReport report = rig.run();
  EXPECT_EQ(values, sequence(200, 111));
  EXPECT_GE(graph_launches(report), 50U);
  EXPECT_EQ(graph_launches(report), step_report(report, third).counters[Counter::GraphLaunches]);
  EXPECT_EQ(step_report(report, second).frames_out, 200U);
}

TEST(SharedGraph, IsSwitchedOffWithGraphs) {
  Rig rig;
  rig.options.optimisations.graphs = false;
  const Port first = rig.add({rig.count_to(20)}, launching(plus(1)), kInGraph);
  const Port second = rig.add({first}, launching(plus(10)), kInGraph);
  const Values& values = rig.collect(second);
  EXPECT_FALSE(planned(rig, second).joins_graph);
  EXPECT_EQ(graph_launches(rig.run()), 0U);
  EXPECT_EQ(values, sequence(20, 11));
}

TEST(SharedGraph, EndsAtABranch) {
  Rig rig;
  const Port fork = rig.add({rig.count_to(20)}, launching(plus(1)), kInGraph);
  const Port branch = rig.add({fork}, launching(plus(10)), kInGraph);
  const Values& direct = rig.collect(fork);
  const Values& further = rig.collect(branch);
  EXPECT_THAT(planned(rig, branch).reason, Not(HasSubstr("graph")));
  rig.run();
  EXPECT_EQ(direct, sequence(20, 1));
  EXPECT_EQ(further, sequence(20, 11));
}

TEST(SharedGraph, ACallThatThrowsLaunchesNothing) {
  Rig rig;
  Script failing{.process_all = [hash = hashing()](std::span<Frame> frames, StepContext& context) {
    launch_batch(frames, hash, context);
    if (frames[0]->info.index == 1) throw Error("E902", "not this one");
  }};
  failing.traits.kind = StepKind::Serial;
  const Port first = rig.add({rig.count_to(3)}, launching(plus(1)), kInGraph);
  const Values& values = rig.collect(rig.add({first}, failing, kInGraph));
  EXPECT_EQ(codes(rig.run()), std::vector<std::string>{"E902"});
  EXPECT_EQ(values, (Values{1, 31 + 3}));
}

TEST(SharedGraph, AFailedLaunchEndsTheRunWithNoUnwrittenFrame) {
  Rig rig;
  const Script broken{.process = [](Frame& frame, StepContext& context) {
    context.emit(frame);
    context.launch({.parameters = {0},
                    .enqueue = [](void*, uint8_t*) { throw Error("E902", "cannot be queued"); }});
  }};
  const Port first = rig.add({rig.count_to(30)}, broken, kInGraph);
  const Values& values = rig.collect(rig.add({first}, launching(plus(1)), kInGraph));
  EXPECT_THAT(codes(rig.run()), ::testing::Contains("E902"));
  EXPECT_TRUE(values.empty());
}

TEST(SharedGraph, NoMemoryForItsParametersEndsTheRunWithNoUnwrittenFrame) {
  Rig rig;
  rig.device.limit_memory(size_t{1} << 20);
  const Script greedy{.process = [](Frame& frame, StepContext& context) {
    context.emit(frame);
    context.launch(
        {.parameters = std::vector<uint8_t>(size_t{2} << 20), .enqueue = [](void*, uint8_t*) {}});
  }};
  const Port first = rig.add({rig.count_to(UINT64_MAX)}, greedy, kInGraph);
  const Values& values = rig.collect(rig.add({first}, launching(plus(1)), kInGraph));
  const RunReport report = rig.run();
  EXPECT_TRUE(report.aborted);
  EXPECT_THAT(codes(report), ::testing::ElementsAre("E801"));
  EXPECT_TRUE(values.empty());
}

/// A step of a random habit, and the same on a list of values.
Script random_step(std::mt19937& random, uint32_t streams, std::map<uint64_t, uint64_t>& expected) {
  const int max_batch = 1 + static_cast<int>(random() % 9);
  const auto apply = [&](const Kernel& kernel) {
    for (auto& [index, value] : expected) value = kernel(value, index % streams);
  };
  switch (random() % 5) {
    case 0:
      apply(hashing());
      return launching(hashing(),
                       {.kind = random() % 2 == 0 ? StepKind::PerStream : StepKind::Serial,
                        .max_batch = max_batch});
    case 1:  // Uses the stream itself.
      apply(plus(7));
      return adding(7, {.max_batch = max_batch});
    case 2:
      std::erase_if(expected, [](const auto& entry) { return entry.first % 11 == 3; });
      return {.traits = {.max_batch = max_batch},
              .process = [](Frame& frame, StepContext& context) {
                if (frame->info.index % 11 != 3) return context.emit(frame);
                context.emit_event({EventKind::Gap, frame->info});
              }};
    case 3:
      apply(plus(5));
      return {.process = [](Frame& frame, StepContext& context) {
        context.resume_when_done([frame](StepContext& resumed) mutable {
          launch_batch({&frame, 1}, plus(5), resumed);
        });
      }};
    default:
      apply(plus(3));
      return launching(plus(3), {.max_batch = max_batch});
  }
}

TEST(SharedGraph, RandomChainsGiveWhatTheirStepsGiveInTurn) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const uint32_t streams = 1 + random() % 4;
    std::map<uint64_t, uint64_t> expected;
    for (const uint64_t index : sequence(60)) expected[index] = index;
    Rig rig(seed);
    Port port = rig.count_to(60, streams);
    for (uint32_t length = 2 + random() % 4; length > 0; --length) {
      port = rig.add({port}, random_step(random, streams, expected), kInGraph);
    }
    const Values& values = rig.collect(port);
    rig.run();
    Values wanted;
    for (const auto& [index, value] : expected) wanted.push_back(value);
    EXPECT_EQ(values, wanted);
  }
}

}  // namespace
}  // namespace framelane::testing
