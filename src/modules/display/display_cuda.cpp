#include "cuda/capture_pause.h"
#include "framelane/module.h"
#include "modules/display/display_step.h"

namespace framelane::display {
namespace {

const Registration kDisplayOnCuda([](Registry& registry) {
  registry.add_cuda("Display", [](const StepSetup& setup) {
    const auto pause_captures = [] { return std::make_shared<cuda::CapturePause>(); };
    return make_stages(make_display_step(setup, pause_captures));
  });
});

}  // namespace
}  // namespace framelane::display
