#include <future>
#include <mutex>

#include "core/shared_library.h"
#include "cuda/loaded_kernel.h"
#include "modules/tensor/cudnn/cuda/operation.h"

namespace framelane::cudnn {
namespace {

std::shared_future<CUfunction> kernel_for(const Style& style) {
  static std::mutex mutex;
  static auto& kernels = *new std::map<std::string, std::shared_future<CUfunction>>;
  const std::string source = kernel_source(style);
  const std::lock_guard lock(mutex);
  std::shared_future<CUfunction>& kernel = kernels[source];
  if (!kernel.valid()) {
    kernel = std::async(std::launch::async, [source] {
      return cuda::LoadedModule(source, cuda::Arithmetic::Fast).find(kKernelName);
    });
  }
  return kernel;
}

}  // namespace

void load_kernels(const std::vector<Style>& styles) {
  for (const Style& style : styles) kernel_for(style);
  for (const Style& style : styles) kernel_for(style).wait();
}

Operation make_pass(const PassCall& call, int frames, bool overlaps) {
  static const auto launch = reinterpret_cast<decltype(&cuLaunchKernelEx)>(
      load_symbol("libcuda.so.1", "cuLaunchKernelEx"));
  CUfunction kernel = kernel_for(call.style).get();
  overlaps = overlaps && cuda::device_facts().architecture >= 90;
  return [=](const infer::BatchTable& table, cudaStream_t stream) {
    CUlaunchAttribute early_start{};
    early_start.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    early_start.value.programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig configuration{
        .gridDimX = (call.arguments.threads + kThreads - 1) / kThreads,
        .gridDimY = static_cast<unsigned>(frames),
        .gridDimZ = 1,
        .blockDimX = kThreads,
        .blockDimY = 1,
        .blockDimZ = 1,
        .hStream = stream,
        .attrs = overlaps ? &early_start : nullptr,
        .numAttrs = overlaps ? 1U : 0U};
    Arguments arguments = call.arguments_for(table);
    void* parameters[] = {&arguments};
    // The driver and the runtime number their errors alike.
    cuda::check(static_cast<cudaError_t>(launch(&configuration, kernel, parameters, nullptr)),
                "launch a network's kernel");
  };
}

}  // namespace framelane::cudnn
