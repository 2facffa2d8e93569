// Runs real pipelines between a source and a sink that the test controls.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "framelane/pipeline.h"

namespace framelane::testing {

/// Skips without a GPU. FRAMELANE_TEST_DEVICE=cpu runs the tests on the CPU instead, less what they
/// expect of a device, which serves to debug the tests themselves.
class GpuTest : public ::testing::Test {
 protected:
  void SetUp() override;
};

bool on_gpu();
/// For the device under test.
RunOptions device_options(Optimisations optimisations = {});
RunOptions cpu_options();

/// What TestSource sends. A burst goes all at once, when the sink has all earlier frames.
struct Feed {
  std::vector<std::vector<Payload>> bursts;
  std::function<void(size_t burst, Pipeline&)> before_burst = [](size_t, Pipeline&) {};
};

struct Outcome {
  std::vector<Frame> frames;  ///< What reached TestSink, in host memory.
  RunReport report;

  ImageView image(size_t position) const { return frames.at(position)->payload.image(); }
  /// The only step of this type. Throws if there is none, or several.
  const StepReport& step(std::string_view type) const;
};

/// `line` may use TestSource, TestSink and the test plugin. TestSink takes the kind of frame that
/// is fed, or images. Throws if the plan is invalid or the run is aborted.
Outcome run_line(const std::string& line, RunOptions options, const Feed& feed = {});
/// Runs `modules` between TestSource and TestSink, and throws unless every frame arrives.
Outcome run_between(const std::string& modules, RunOptions options, const Feed& feed);

}  // namespace framelane::testing
