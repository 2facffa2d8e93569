// A run that the host program feeds with inputs, and the division of inputs among shards.
#include <numeric>
#include <random>
#include <thread>

#include "framelane/input_selection.h"
#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;

/// A source of one frame for each of `count` inputs. It holds the input's position.
Port inputs(Rig& rig, size_t count) {
  const auto input = [](size_t position) {
    const auto source = std::make_shared<Source>(Source{.path = std::to_string(position)});
    return InputFile{.path = source->path, .frames = {{.info = {.source = source}}}};
  };
  const auto selection = std::make_shared<std::shared_ptr<InputSelection>>();
  const auto produce = [selection](StepContext& context) {
    if ((*selection)->is_empty()) return false;
    const size_t position = (*selection)->take();
    context.emit(host_frame({.index = position}, position));
    return true;
  };
  const auto adjust = [=](ModuleSchema& schema) {
    schema.selects_inputs = true;
    schema.probe = [=](const Properties&) {
      Facts facts{.frame_count = count};
      add_selection_facts(facts, {.input_count = count, .input = input});
      return facts;
    };
    schema.create = [=, create = schema.create](const StepSetup& setup) {
      *selection = InputSelection::of(setup, count);
      return create(setup);
    };
  };
  return rig.add({}, {.produce = produce}, {.adjust = adjust});
}

TEST(Feeding, ReturnsOnlyWhenEverySinkHasTheBatch) {
  constexpr size_t kCount = 200;
  for (uint32_t seed = 0; seed < 10; ++seed) {
    Rig rig(seed);
    rig.options.fed = true;
    const Port source = inputs(rig, kCount);
    std::atomic<size_t> sunk = 0;
    const Script slow_sink{.process = [&](Frame&, StepContext&) {
      linger(20);
      sunk += 1;
    }};
    rig.add({rig.add({source}, adding(1, {.max_batch = 8}), kOnDevice)}, slow_sink, kSink);
    rig.add({source}, slow_sink, kSink);

    Pipeline& pipeline = rig.pipeline();
    const std::jthread feeder([&] {
      std::mt19937 random(seed);
      for (size_t next = 0; next < kCount;) {
        std::vector<size_t> batch(std::min<size_t>(random() % 30, kCount - next));
        std::iota(batch.rbegin(), batch.rend(), next);
        next += batch.size();
        EXPECT_TRUE(pipeline.feed(batch));
        EXPECT_EQ(sunk, 2 * next);
      }
      pipeline.stop();
    });
    EXPECT_EQ(rig.run().frames_read, kCount);
  }
}

TEST(Feeding, FailsOnceTheRunIsAborted) {
  Rig rig;
  rig.options.fed = true;
  const auto give_up = [](Frame&, StepContext&) { throw FatalError("E614", "the disk is full"); };
  rig.add({inputs(rig, 2)}, {.process = give_up}, kSink);
  Pipeline& pipeline = rig.pipeline();
  EXPECT_THROW(pipeline.feed(std::vector<size_t>{2}), Error);
  const std::jthread feeder([&] {
    EXPECT_FALSE(pipeline.feed(std::vector<size_t>{0}));
    EXPECT_FALSE(pipeline.feed(std::vector<size_t>{1}));
  });
  EXPECT_TRUE(rig.run().aborted);
}

TEST(Shards, TakeStillsInTurnAndKnowTheirOwnTotal) {
  Rig rig;
  rig.options.shard = Shard{1, 3};
  const Values& read = rig.collect(inputs(rig, 10));
  EXPECT_EQ(rig.pipeline().progress().total, 3U);
  rig.run();
  EXPECT_THAT(read, ElementsAre(1, 4, 7));
}

TEST(Shards, MustBeAmongTheCount) {
  Rig rig;
  rig.options.shard = Shard{3, 3};
  rig.collect(inputs(rig, 10));
  EXPECT_FALSE(rig.pipeline().plan().is_valid());
}

TEST(Shards, AreNamedInPathsExceptBehindADoubledBrace) {
  EXPECT_EQ((Shard{7, 9}).fill_in("{shard}/{{shard}}/{name}{shard}"), "7/{{shard}}/{name}7");
}

}  // namespace
}  // namespace framelane::testing
