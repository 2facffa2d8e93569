// An operation from outside the engine is planned and fused like a built-in one.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "framelane/plan.h"
#include "fuse/host_kernels.h"
#include "fuse/programs.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

constexpr const char* kLine = "Resize width=140 ! Solarize threshold=100 ! Blur size=3";

class Plugin : public ::testing::Test {
 protected:
  Plugin() { registry_.add_folder(Registry::family_folder()); }

  Registry registry_;
};

TEST_F(Plugin, IsFoundThroughItsIndexAndLoadedOnDemand) {
  const TempFolder folder;  // A copy, which no other test has loaded.
  std::filesystem::copy(test_plugin_folder(), folder.path());
  const auto is_loaded = [&] {
    return dlopen((folder / "libframelane-solarize.so").c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr;
  };
  EXPECT_EQ(registry_.find("Solarize"), nullptr);
  registry_.add_folder(folder.path());
  EXPECT_THAT(registry_.names(), Contains("Solarize"));
  EXPECT_NE(registry_.find("Resize"), nullptr);
  EXPECT_FALSE(is_loaded());
  EXPECT_NE(registry_.find("Solarize"), nullptr);
  EXPECT_TRUE(is_loaded());
}

TEST_F(Plugin, IsPlannedIntoAFusedStep) {
  registry_.add_folder(test_plugin_folder());
  const Plan plan =
      make_plan(parse_line_pipeline(std::string("TestSignalGenerator width=640 height=480 ! ") +
                                    kLine + " ! StatSink"),
                registry_, {.device = DeviceChoice::Cuda});
  const auto fused = std::ranges::find(plan.steps, "Fused", &PlanStep::type);
  ASSERT_NE(fused, plan.steps.end()) << plan_to_json(plan);
  EXPECT_EQ(fused->device, DeviceKind::Cuda);
  std::vector<std::string> types;
  for (const PlanModule& module : fused->modules) {
    if (!module.inserted) types.push_back(module.schema->name);
  }
  EXPECT_THAT(types, ElementsAre("Resize", "Solarize", "Blur"));
}

TEST_F(Plugin, FoldsLevelsAboveItsThreshold) {
  registry_.add_folder(test_plugin_folder());
  const Payload ramp = Payload::allocate(ImageFormat{PixelFormat::Gray, 256, 1}, host_pool());
  for (int level = 0; level < 256; ++level) ramp.planes[0].data[level] = level;
  const Payload folded = run_on_cpu(parse_chain("Solarize threshold=100", registry_), ramp);
  for (int level = 0; level < 256; ++level) {
    EXPECT_EQ(folded.planes[0].data[level], level <= 100 ? level : std::max(200 - level, 0));
  }
}

TEST_F(Plugin, SharesAKernelWithItsNeighbours) {
  registry_.add_folder(test_plugin_folder());
  Random random(1);
  const Payload picture = noise({PixelFormat::Rgb, 301, 77}, random);
  const fuse::Program program = program_of(kLine, picture.image().format, registry_);
  EXPECT_EQ(program.kernels.size(), 1);
  HostKernels kernels;
  kernels.add(program);
  kernels.compile();
  EXPECT_LE(largest_difference(kernels.run(program, picture, 16).image(),
                               run_on_cpu(parse_chain(kLine, registry_), picture).image()),
            3);  // A level for each operation.
}

}  // namespace
}  // namespace framelane::testing
