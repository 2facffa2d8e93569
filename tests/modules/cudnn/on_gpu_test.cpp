// The cuDNN engine on a GPU against the same launches on the host, for each model in
// $FRAMELANE_MODELS or shared/data/models.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "twins.h"

namespace framelane::cudnn {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> models() {
  const char* given = std::getenv("FRAMELANE_MODELS");
  std::vector<fs::path> paths;
  for (const char* folder : {given, "shared/data/models", "../shared/data/models"}) {
    if (folder == nullptr || !paths.empty() || !fs::is_directory(folder)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == ".onnx") paths.push_back(entry.path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

/// Each launch starts from the device's results so far, so only a wrong one differs.
void compare(const Program& program, int frames, Tuning tuning) {
  Twins twins(program, frames, frames + 1, tuning);
  std::vector<std::pair<View, std::vector<float>>> outputs;
  for (size_t position = 0; position < program.launches.size(); ++position) {
    const Launch& launch = program.launches[position];
    SCOPED_TRACE(fmt::format("launch {}: {}", position, describe(launch)));
    twins.host.run(launch, 0);
    const std::vector<float> expected = twins.host.read(launch.output);
    std::vector<float> actual;
    try {
      twins.engine.operations(frames)[position](twins.batch.on_device, twins.stream());
      actual = twins.download(program, launch.output);
    } catch (const Error& error) {
      FAIL() << error.what();
    }
    ASSERT_LT(relative_distance(actual, expected), 2e-3);
    if (program.storage(launch.output).home == Home::Output) {
      outputs.emplace_back(launch.output, actual);
    }
  }
  twins.poison(program);
  twins.time(2);  // Runs them all in a graph.
  for (const auto& [view, expected] : outputs) {
    EXPECT_EQ(relative_distance(twins.download(program, view), expected), 0) << "in a graph";
  }
  fmt::print("{} launches, {} frames\n", program.launches.size(), frames);
}

class CudnnOnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (models().empty()) GTEST_SKIP() << "no models; name their folder in FRAMELANE_MODELS";
    try {
      open_cuda_device();
    } catch (const FatalError&) {
      throw;
    } catch (const Error& error) {
      GTEST_SKIP() << "no GPU: " << error.what();
    }
  }
};

TEST_F(CudnnOnGpu, AgreesWithTheHostInEachLaunchAndWithItselfInAGraph) {
  for (const fs::path& path : models()) {
    SCOPED_TRACE(path.string());
    fmt::print("{}: ", path.filename().string());
    try {
      const Program program = make_program(load_network(path, 160));
      // So few threads count as enough that even small tensors get strips of every height.
      compare(program, 2, {.threads_per_multiprocessor = 64});
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace
}  // namespace framelane::cudnn
