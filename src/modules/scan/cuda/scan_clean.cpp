#include "framelane/module.h"
#include "modules/scan/cuda/cuda_launcher.h"
#include "modules/scan/cuda/device_ops.h"
#include "modules/scan/sheet/clean_stages.h"

namespace framelane::scan::device {
namespace {

const Registration kScanClean([](Registry& registry) {
  registry.add_cuda("ScanClean", [](const StepSetup& setup) {
    return make_clean_stages(setup,
                             [launcher = cuda_launcher()] { return make_device_ops(launcher); });
  });
});

}  // namespace
}  // namespace framelane::scan::device
