// Random graphs against a sequential oracle. `--gtest_repeat=N --gtest_shuffle` tries more of them.

#include <algorithm>
#include <deque>
#include <random>

#include "random_steps.h"

namespace framelane::testing {
namespace {

constexpr size_t kLongestFlow = 150;

class RandomGraph {
 public:
  explicit RandomGraph(uint32_t seed) : random_(seed), rig_(seed) {
    RunOptions& options = rig_.options;
    options.threads = 1 + below(5);
    options.streams = 1 + below(5);
    if (one_in(3)) options.queue_bytes = 1 + below(4) * kSmallPayload;
    options.optimisations.batching = !one_in(4);
    options.optimisations.inlining = !one_in(4);
    uses_device_ = !one_in(3);
    for (int sources = 1 + below(2); sources > 0; --sources) add_source();
    for (int steps = 1 + below(9); steps > 0; --steps) add_step();
    for (Flow& flow : flows_) {
      const bool may_dangle = flow.is_used || flow.port.pin > 0;
      if (!may_dangle || one_in(4)) add_sink(flow);
    }
  }

  void check_complete_run() {
    const RunReport report = rig_.run();
    EXPECT_FALSE(report.aborted);
    EXPECT_THAT(codes(report), ::testing::Each("E999"));
    EXPECT_EQ(report.frames_read, rig_.counted);
    EXPECT_EQ(report.frames_failed, failures_);
    for (const Flow& flow : flows_) {
      if (!flow.received) continue;
      EXPECT_EQ(comparable(*flow.received, flow), comparable(flow.expected, flow))
          << "from " << flow.port.id << " in\n"
          << plan_to_text(rig_.pipeline().plan());
    }
  }

  /// Whatever arrives before a fatal error or the loss of the device is still right.
  void check_aborted_run() {
    const auto explode = [this, fuse = below(10), loses = one_in(2)](Frame&, StepContext&) mutable {
      if (fuse-- != 0) return;
      if (loses) return rig_.device.lose();
      throw FatalError("E998", "planned");
    };
    rig_.add({flows_[below(flows_.size())].port},
             {.traits = {.kind = StepKind::Serial}, .process = explode}, kSink);
    EXPECT_THAT(codes(rig_.run()), ::testing::Each(::testing::AnyOf("E999", "E998", "E802")));
    for (Flow& flow : flows_) {
      if (!flow.received || flow.is_merged) continue;
      flow.expected.resize(std::min(flow.expected.size(), flow.received->size()));
      EXPECT_EQ(*flow.received, flow.expected);
    }
  }

 private:
  struct Flow {
    Port port;
    Tokens expected;
    bool is_merged = false;  ///< The order between its streams depends on timing.
    bool is_used = false;
    std::optional<Tokens> received;
  };

  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool one_in(int count) { return below(count) == 0; }
  int rate() { return one_in(4) ? 2 + below(8) : 0; }

  static Tokens comparable(Tokens tokens, const Flow& flow) {
    if (!flow.is_merged) return tokens;
    std::ranges::stable_sort(tokens, {}, [](const Token& token) {
      return std::tuple(token.is_gap, token.stream, token.is_gap ? token.index : 0);
    });
    return tokens;
  }

  void add_source() {
    const uint32_t count = below(50);
    const uint32_t streams = 1 + below(3);
    Flow& flow = flows_.emplace_back(Flow{rig_.count_to(count, streams)});
    for (uint32_t index = 0; index < count; ++index)
      flow.expected.push_back({index % streams, index, index});
  }

  Habits random_habits(int inputs, bool may_zip) {
    Habits habits{
        .traits = {.kind = one_in(3) ? StepKind::Stateless : static_cast<StepKind>(below(5)),
                   .join = may_zip && inputs > 1 && !one_in(4) ? JoinMode::Zip : JoinMode::Merge,
                   .cheap = one_in(4),
                   .max_batch = one_in(3) ? 2 + below(6) : 1,
                   .max_concurrency = one_in(5) ? 1 + below(3) : 0},
        .salt = random_(),
        .inputs = inputs,
        .outputs = one_in(5) ? 2 : 1,
        .routes = one_in(2),
        .copies = one_in(8) ? 2 : 1,
        .fail_rate = rate(),
        .drop_rate = rate()};
    if (habits.traits.kind != StepKind::Stateless) {
      habits.accumulates = true;
      habits.delay = one_in(2) ? below(24) : 0;
      habits.traits.keeps_frames = habits.delay > 0;
    }
    return habits;
  }

  void add_step() {
    std::vector<Flow*> feeds(one_in(3) ? 2 + below(2) : 1);
    std::vector<Port> ports;
    std::vector<Tokens> inputs;
    for (Flow*& feed : feeds) {
      feed = one_in(2) ? &flows_.back() : &flows_[below(flows_.size())];
      ports.push_back(feed->port);
      inputs.push_back(feed->expected);
    }
    const bool gets_merged = std::ranges::any_of(feeds, &Flow::is_merged);
    Habits habits = random_habits(static_cast<int>(feeds.size()), !gets_merged);
    const Expected expected = expected_of(habits, inputs);
    if (expected.outputs[0].size() > kLongestFlow) return;

    Module module{.outputs = habits.outputs};
    if (uses_device_ && !one_in(3)) {
      module.device = DeviceKind::Cuda;
      if (!habits.accumulates && habits.inputs == 1 && habits.outputs == 1 && one_in(2)) {
        module.fallback = script_with(habits);
        habits.refuse_rate = 1 + below(4);
      }
      habits.resumes = one_in(3);
    }
    const Port added = rig_.add(ports, script_with(habits), module);
    const bool merges = habits.inputs > 1 && habits.traits.join == JoinMode::Merge;
    for (int pin = 0; pin < habits.outputs; ++pin) {
      flows_.push_back({{added.id, pin}, expected.outputs[pin], gets_merged || merges});
    }
    for (Flow* feed : feeds) feed->is_used = true;
    failures_ += expected.failures;
  }

  void add_sink(Flow& flow) {
    Tokens& received = flow.received.emplace();
    rig_.add({flow.port},
             {.traits = {.kind = static_cast<StepKind>(2 + below(3)), .cheap = one_in(3)},
              .process =
                  [&received](Frame& frame, StepContext&) {
                    received.push_back(
                        {frame->info.stream, frame->info.index, value_of(frame->payload)});
                  },
              .on_event =
                  [&received](const Event& event, StepContext&) {
                    received.push_back({event.info.stream, event.info.index, 0, true});
                  }},
             kSink);
  }

  std::mt19937 random_;
  std::deque<Flow> flows_;
  Rig rig_;
  bool uses_device_ = false;
  uint64_t failures_ = 0;
};

void for_each_seed(uint32_t count, const std::function<void(uint32_t)>& check) {
  const uint32_t first =
      GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() * count : 0;
  for (uint32_t seed = first; seed < first + count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    check(seed);
  }
}

TEST(RandomGraphs, LoseRepeatAndReorderNothing) {
  for_each_seed(400, [](uint32_t seed) { RandomGraph(seed).check_complete_run(); });
}

TEST(RandomGraphs, EndCleanlyWhenAborted) {
  for_each_seed(150, [](uint32_t seed) { RandomGraph(seed).check_aborted_run(); });
}

}  // namespace
}  // namespace framelane::testing
