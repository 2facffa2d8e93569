#include "compat/unpaper/job_graph.h"

#include <gmock/gmock.h>

#include <fstream>

#include "command_words.h"
#include "framelane/plan.h"
#include "support/temp_folder.h"

namespace framelane::unpaper {
namespace {

using ::testing::ElementsAre;

TEST(UnpaperGraph, KeepsJpegPagesOnTheGpuFromDecodeToEncode) {
  const testing::TempFolder folder;
  const std::string input = folder / "in.jpg";
  std::ofstream(input) << "\xFF\xD8\xFF\xE0";
  const Job job{.sheets = {{.number = 1, .inputs = {{input}}, .outputs = {"out.jpg"}}}};
  const Options options = parse_line("");
  const SheetListener listener;
  Registry registry;
  registry.add_folder(Registry::family_folder());

  const Plan plan = make_plan(make_graph(job, options, listener, registry), registry,
                              {.device = DeviceChoice::Cuda});
  std::vector<std::string> on_gpu;
  for (const PlanStep& step : plan.steps) {
    if (step.device == DeviceKind::Cuda) on_gpu.push_back(step.type);
  }
  EXPECT_THAT(on_gpu, ElementsAre("ImageDecode", "Convert", "ScanClean", "ImageEncode"));
  for (const PlanEdge& edge : plan.edges) {
    EXPECT_EQ(edge.kinds.contains(FrameKind::Image), edge.memory == MemoryType::CudaDevice);
  }
}

}  // namespace
}  // namespace framelane::unpaper
