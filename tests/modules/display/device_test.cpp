// Display on a device that Vulkan cannot share memory with, which the simulated one is.
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "framelane/pipeline.h"
#include "run/simulated_device.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

constexpr uint64_t kFrames = 6;

std::string content_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

RunReport draw(const std::string& before, const std::filesystem::path& saved, Device& device) {
  Graph graph = parse_line_pipeline("TestSignalGenerator width=64 height=48 fps=20 ! " + before +
                                    "Display offscreen=true sync=true");
  graph.apply_override("display.save=" + saved.string());
  const auto ignore = [](const Diagnostic&) {};
  return Pipeline(graph, {.frame_limit = kFrames, .on_diagnostic = ignore, .accelerator = &device})
      .run();
}

TEST(DisplayOnDevice, FollowsItsFramesAndDownloadsThemWithOneWarning) {
  if (cuda_may_be_available()) GTEST_SKIP() << "Vulkan would share memory with the real GPU";
  const TempFolder folder;
  SimulatedDevice device(1);
  const RunReport on_host = draw("", folder / "host.png", device);
  if (on_host.aborted && on_host.diagnostics.at(0).code == "E831") GTEST_SKIP() << "no Vulkan";
  EXPECT_EQ(on_host.steps.back().device, DeviceKind::Cpu);
  EXPECT_EQ(on_host.totals[Counter::RawUploads], 0);

  const RunReport report = draw("CudaMemCopy kind=HostToDevice ! ", folder / "device.png", device);
  const StepReport& display = report.steps.back();
  EXPECT_TRUE(report.succeeded());
  EXPECT_EQ(display.device, DeviceKind::Cuda);
  EXPECT_EQ(display.counters[Counter::RawDownloads], display.named_counters.at("shown"));
  ASSERT_EQ(report.diagnostics.size(), 1);
  EXPECT_EQ(report.diagnostics[0].code, "W834");
  ASSERT_FALSE(content_of(folder / "host.png").empty());
  EXPECT_TRUE(content_of(folder / "device.png") == content_of(folder / "host.png"));
}

}  // namespace
}  // namespace framelane::testing
