#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "framelane/module_query.h"
#include "plan/made_up_modules.h"

namespace framelane::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const PlanOptions kOptimized{.device = DeviceChoice::Cuda, .optimize = true};
const std::string kUp = " ! CudaMemCopy kind=HostToDevice";
const std::string kDown = " ! CudaMemCopy kind=DeviceToHost";

std::string said(const Plan& plan, std::string_view code) {
  std::string text;
  for (const Diagnostic& issue : plan.issues) {
    if (issue.code == code) text += issue.message + " " + issue.fix + "\n";
  }
  return text;
}

std::string said(const std::string& line, std::string_view code) {
  return said(plan_line(line, kOnCuda), code);
}

int64_t count_copies(const Plan& plan) {
  return std::ranges::count_if(plan.edges, [&](const PlanEdge& in) {
    return plan.steps[in.to].type == "CudaMemCopy" &&
           std::ranges::any_of(plan.edges, [&](const PlanEdge& out) {
             return out.from == in.to &&
                    is_host_readable(in.memory) != is_host_readable(out.memory);
           });
  });
}

TEST(ModuleQuery, EveryPartNarrows) {
  const auto names = [](const ModuleQuery& query) {
    std::string text;
    for (const ModuleSchema* found : find_modules(made_up_registry(), query)) text += found->name;
    return text;
  };
  EXPECT_EQ(names({.tags = {"function:turn"}}), "GpuTurnHostTurnHostWarp");
  EXPECT_EQ(names({.tags = {"function:turn"}, .backend = "cuda"}), "GpuTurn");
  EXPECT_EQ(names({.excluded_tags = {"function:shear"}, .backend = "cpu"}), "HostTurn");
  EXPECT_EQ(names({.category = Category::Sink, .backend = "cpu"}), "");
  EXPECT_EQ(names({.tags = {"category:transform"}, .backend = "cuda"}), "GpuTurn");
  EXPECT_THAT(
      all_tags(made_up_registry()),
      ::testing::ElementsAre("backend:cpu", "backend:cuda", "function:shear", "function:turn"));
}

TEST(Advice, NamesAnEquivalentOnlyIfItCanStandIn) {
  const auto between = [](const std::string& module) {
    return said("Camera ! GpuFilter ! " + module + " ! GpuFilter ! Show", "W980");
  };
  EXPECT_THAT(between("HostTurn"), HasSubstr("Use 'GpuTurn' instead of 'HostTurn'"));
  EXPECT_THAT(between("HostWarp"), HasSubstr("Set the device of 'hostwarp' (HostWarp) to cuda"));
  EXPECT_THAT(between("Thumbnail device=cpu"), HasSubstr("device of 'thumbnail' (Thumbnail)"));
  EXPECT_THAT(between("CpuFilter"), HasSubstr("no GPU equivalent"));
  EXPECT_THAT(between("HostTurn ! CpuFilter"), Not(HasSubstr("--optimize")));
  EXPECT_EQ(between("Valve"), "");
}

TEST(Advice, CountsOnlyTheTransfersThatWouldGo) {
  const std::string chain = "Camera ! GpuFilter id=g ! HostTurn id=h ! GpuFilter ! Count";
  const std::pair<std::string, int> cases[] = {{"", 2},
                                               {"; @h ! Count", 2},
                                               {"; @h ! Show", 1},
                                               {"; @g ! Show", 1},
                                               {"; @h ! HostWarp ! GpuFilter ! Count", 3},
                                               {"; @g ! Show; @h ! Show", 0}};
  for (const auto& [branches, extra] : cases) {
    const Plan plain = plan_line(chain + branches, kOnCuda);
    EXPECT_EQ(codes(plain), extra > 0 ? "W980" : "") << branches;
    if (extra > 0) {
      EXPECT_THAT(said(plain, "W980"), HasSubstr("adds " + std::to_string(extra))) << branches;
    }
    EXPECT_EQ(count_copies(plain) - count_copies(plan_line(chain + branches, kOptimized)), extra);
  }
}

TEST(Advice, ThePlannersOwnCodecsMakeNoChain) {
  const Plan plan = plan_line("Files ! CpuFilter ! Save", kOnCuda);
  EXPECT_EQ(count_copies(plan), 2);
  EXPECT_EQ(codes(plan), "");
}

TEST(Advice, CopiesThatUndoEachOtherAreOneFinding) {
  const std::pair<std::string, const char*> cases[] = {
      {"Camera" + kUp + kDown + kUp + " ! GpuFilter ! Count", "CPU → GPU → CPU → GPU"},
      {"Camera" + kUp + " ! CpuFilter ! Show", "CPU → GPU → CPU"},
      {"Camera ! GpuFilter" + kDown + " ! Valve ! GpuFilter ! Count", "GPU → CPU → GPU"}};
  for (const auto& [line, sides] : cases) {
    EXPECT_EQ(codes(plan_line(line, kOnCuda)), "W981") << line;
    EXPECT_THAT(said(line, "W981"), HasSubstr(std::string("copies: ") + sides + " (")) << line;
    const Plan optimized = plan_line(line, kOptimized);
    EXPECT_EQ(codes(optimized), "") << line;
    EXPECT_EQ(count_copies(optimized), count_copies(plan_line(line, kOnCuda)) - 2) << line;
  }
  EXPECT_EQ(codes(plan_line("Camera" + kUp + " ! GpuFilter" + kDown + " ! Show", kOnCuda)), "");
}

TEST(Advice, TheTipIsForASourcesOwnFrames) {
  const auto tip = [](const char* line) { return said(line, "I_PINNED_MEMORY"); };
  EXPECT_THAT(tip("Scanner ! GpuFilter ! Count"), HasSubstr("HOST_PINNED"));
  EXPECT_THAT(tip("Scanner ! Valve ! GpuFilter ! Count"), HasSubstr("'scanner'"));
  EXPECT_EQ(tip("Scanner usePinnedMemory=true ! GpuFilter ! Count"), "");
  EXPECT_EQ(tip("Scanner ! CpuFilter ! GpuFilter ! Count"), "");
  EXPECT_EQ(tip("Camera ! GpuFilter ! Count"), "");
  const Plan plan = plan_line("Scanner ! Valve ! GpuFilter ! Count", kOptimized);
  EXPECT_TRUE(step(plan, "scanner").modules[0].properties.flag("usePinnedMemory"));
}

TEST(Optimize, TakesTheUsersCopiesAwayWithTheStep) {
  const std::string line =
      "Camera ! GpuFilter id=a" + kDown + " ! HostTurn" + kUp + " ! GpuFilter id=b ! Count";
  const Plan plan = plan_line(line, kOptimized);
  EXPECT_EQ(outline(plan), "camera _bridge_H2D_camera_a* a* hostturn* b* count");
  EXPECT_THAT(said(plan, "I_OPTIMIZED"), HasSubstr("removed 'cudamemcopy', 'cudamemcopy2'"));
}

TEST(Optimize, KeepsTheMemoryThatTheHostProgramGets) {
  const std::string line = "Camera ! GpuFilter ! HostTurn id=h ! GpuFilter ! Count; @h ! Outlet";
  EXPECT_EQ(outline(plan_line(line, kOptimized)), outline(plan_line(line, kOnCuda)));
  EXPECT_EQ(codes(plan_line(line, kOptimized)), "W980");
}

TEST(Optimize, NeverAddsACopyNorChangesAModule) {
  const std::string middles[] = {
      " ! GpuFilter", " ! GpuFilter", " ! HostTurn by=2",   " ! CpuFilter",
      " ! Soften",    " ! Valve",     " ! Tint device=cpu", kUp,
      kDown};
  const auto work_of = [](const Plan& plan) {
    std::map<std::string, std::pair<const ModuleSchema*, Properties>> work;
    for (const PlanStep& one : plan.steps) {
      for (const PlanModule& module : one.modules) {
        if (one.type != "CudaMemCopy") work[module.id] = {module.schema, module.properties};
      }
    }
    return work;
  };
  std::mt19937 random(1);
  int improved = 0;
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    std::string line = "Camera id=m0";
    for (size_t made = 1; made < 9; ++made) {
      if (random() % 5 == 0) line += " ! Show; @m" + std::to_string(random() % made);
      line += middles[random() % std::size(middles)] + " id=m" + std::to_string(made);
    }
    line += " ! Show";
    const Plan plain = plan_line(line, kOnCuda);
    const Plan optimized = plan_line(line, kOptimized);
    ASSERT_TRUE(optimized.is_valid()) << line;
    EXPECT_TRUE(work_of(optimized) == work_of(plain)) << line;
    const bool changed = said(optimized, "I_OPTIMIZED").starts_with("Optimized");
    EXPECT_EQ(count_copies(optimized) < count_copies(plain), changed) << line;
    if (!changed) {
      EXPECT_EQ(outline(optimized), outline(plain)) << line;
    }
    improved += changed;
  }
  EXPECT_GT(improved, 100);
}

}  // namespace
}  // namespace framelane::testing
