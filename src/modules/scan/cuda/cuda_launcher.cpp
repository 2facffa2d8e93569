#include "modules/scan/cuda/cuda_launcher.h"

#include "cuda/loaded_kernel.h"

namespace framelane::scan::device {
namespace {

std::vector<CUfunction> load_kernels() {
  const cuda::LoadedModule module(program_source(), cuda::Arithmetic::Exact);
  std::vector<CUfunction> functions;
  for (const std::string& name : entry_names()) functions.push_back(module.find(name.c_str()));
  return functions;
}

}  // namespace

Launcher cuda_launcher() {
  static const std::vector<CUfunction> functions = load_kernels();
  return [](DeviceStream& stream, const Kernel& kernel, Size blocks) {
    const void* arguments = std::visit([](const auto& own) -> const void* { return &own; }, kernel);
    cuda::LoadedModule::launch(functions[kernel.index()], cuda::native(stream),
                               blocks.width * blocks.height, kThreads, arguments);
  };
}

}  // namespace framelane::scan::device
