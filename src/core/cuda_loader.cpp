#include <unistd.h>

#include "core/shared_library.h"
#include "framelane/device.h"
#include "framelane/diagnostic.h"
#include "framelane/registry.h"

namespace framelane {
namespace {

std::filesystem::path cuda_library() { return Registry::family_folder() / "libframelane-cuda.so"; }

bool has_driver() {
  // A desktop or server driver, WSL's, and a Jetson's.
  for (const char* node : {"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/nvmap"}) {
    if (access(node, F_OK) == 0) return true;
  }
  return false;
}

}  // namespace

bool cuda_may_be_available() { return has_driver() && access(cuda_library().c_str(), F_OK) == 0; }

Device& open_cuda_device() {
  if (!has_driver()) {
    throw Error("E800", "this machine has no NVIDIA driver", "use --device auto or cpu");
  }
  if (access(cuda_library().c_str(), F_OK) != 0) {
    throw Error("E800", "Framelane was built without CUDA",
                "install the CUDA toolkit, 12 or 13, and build again");
  }
  using Open = Device* (*)();
  Open open = nullptr;
  try {
    open = reinterpret_cast<Open>(load_symbol(cuda_library(), "framelane_open_cuda_device"));
  } catch (const Error& error) {
    throw Error("E800", std::string("CUDA's libraries do not load: ") + error.what(),
                error.diagnostic().fix);
  }
  return *open();
}

}  // namespace framelane
