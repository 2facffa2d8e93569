#include "modules/scan/cuda/cuda_launcher.h"
#include "support/temp_folder.h"
#include "test_device.h"

namespace framelane::scan::testing {

const TestDevice& test_device() {
  static const framelane::testing::TempFolder cache;  // Unless one was named.
  setenv("FRAMELANE_CACHE_DIR", cache.path().c_str(), 0);
  static const TestDevice gpu{open_cuda_device(), device::cuda_launcher()};
  return gpu;
}

/// The installed one does.
void use_test_device(Registry& /*registry*/) {}

}  // namespace framelane::scan::testing
