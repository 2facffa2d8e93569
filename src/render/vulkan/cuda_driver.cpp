#include "render/vulkan/cuda_driver.h"

#include <dlfcn.h>

#include <string>

#include "render/video_renderer.h"

namespace framelane::render::vulkan {

void* find_cuda_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) throw RenderError("NVIDIA's driver (libcuda.so.1) is not installed");
  void* const symbol = dlsym(library, name);
  if (symbol == nullptr) throw RenderError(std::string("NVIDIA's driver lacks ") + name);
  return symbol;
}

void throw_cuda_error(CUresult result, const char* call) {
  const char* meaning = nullptr;
  CudaCall<decltype(cuGetErrorString)>("cuGetErrorString").unchecked(result, &meaning);
  throw RenderError(std::string(call) + " failed with CUresult " + std::to_string(result) + ": " +
                    (meaning != nullptr ? meaning : "an unknown error"));
}

const CudaDriver& cuda_driver() {
  static const CudaDriver driver;
  return driver;
}

}  // namespace framelane::render::vulkan
