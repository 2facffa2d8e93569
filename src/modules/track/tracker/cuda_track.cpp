#include "cuda/loaded_kernel.h"
#include "framelane/module.h"
#include "modules/track/tracker/program.h"
#include "modules/track/tracker/steps.h"

namespace framelane::track {
namespace {

Stages create(const StepSetup& setup) {
  static CUfunction function =
      cuda::LoadedModule(program_source(), cuda::Arithmetic::Exact).find(kKernelName);
  return make_stages(
      make_device_step(setup, [](void* stream, const uint8_t* parameters, int blocks) {
        cuda::LoadedModule::launch(function, static_cast<cudaStream_t>(stream), blocks, kThreads,
                                   &parameters);
      }));
}

const Registration kTrack([](Registry& registry) { registry.add_cuda("Track", create); });

}  // namespace
}  // namespace framelane::track
