// CUDA's driver, loaded at run time so that the renderer also runs where there is none.
#pragma once

#include <cuda.h>

namespace framelane::render::vulkan {

/// Throws RenderError if the driver or the symbol is missing.
void* find_cuda_symbol(const char* name);
[[noreturn]] void throw_cuda_error(CUresult result, const char* call);

template <class Function>
struct CudaCall {
  explicit CudaCall(const char* name)
      : name(name), unchecked(reinterpret_cast<Function*>(find_cuda_symbol(name))) {}

  /// Throws RenderError, naming the call, if it fails.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    const CUresult result = unchecked(arguments...);
    if (result != CUDA_SUCCESS) throw_cuda_error(result, name);
  }

  const char* name;
  Function* unchecked;
};

// Two steps, so that cuda.h's macros first turn a name into that of its current version.
#define FRAMELANE_QUOTE(text) #text
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared.
#define FRAMELANE_CUDA_CALL(member, function) \
  CudaCall<decltype(function)> member { FRAMELANE_QUOTE(function) }
// NOLINTEND(bugprone-macro-parentheses)

struct CudaDriver {
  FRAMELANE_CUDA_CALL(init, cuInit);
  FRAMELANE_CUDA_CALL(get_device, cuDeviceGet);
  FRAMELANE_CUDA_CALL(current_device, cuCtxGetDevice);
  FRAMELANE_CUDA_CALL(device_uuid, cuDeviceGetUuid);
  FRAMELANE_CUDA_CALL(retain_context, cuDevicePrimaryCtxRetain);
  FRAMELANE_CUDA_CALL(release_context, cuDevicePrimaryCtxRelease);
  FRAMELANE_CUDA_CALL(push_context, cuCtxPushCurrent);
  FRAMELANE_CUDA_CALL(pop_context, cuCtxPopCurrent);
  FRAMELANE_CUDA_CALL(load_module, cuModuleLoadData);
  FRAMELANE_CUDA_CALL(unload_module, cuModuleUnload);
  FRAMELANE_CUDA_CALL(find_kernel, cuModuleGetFunction);
  FRAMELANE_CUDA_CALL(launch, cuLaunchKernel);
  FRAMELANE_CUDA_CALL(copy_rows, cuMemcpy2DAsync);
  FRAMELANE_CUDA_CALL(import_memory, cuImportExternalMemory);
  FRAMELANE_CUDA_CALL(destroy_memory, cuDestroyExternalMemory);
  FRAMELANE_CUDA_CALL(map_levels, cuExternalMemoryGetMappedMipmappedArray);
  FRAMELANE_CUDA_CALL(destroy_levels, cuMipmappedArrayDestroy);
  FRAMELANE_CUDA_CALL(get_level, cuMipmappedArrayGetLevel);
  FRAMELANE_CUDA_CALL(create_surface, cuSurfObjectCreate);
  FRAMELANE_CUDA_CALL(destroy_surface, cuSurfObjectDestroy);
  FRAMELANE_CUDA_CALL(import_semaphore, cuImportExternalSemaphore);
  FRAMELANE_CUDA_CALL(destroy_semaphore, cuDestroyExternalSemaphore);
  FRAMELANE_CUDA_CALL(signal_semaphores, cuSignalExternalSemaphoresAsync);
};

#undef FRAMELANE_CUDA_CALL
#undef FRAMELANE_QUOTE

const CudaDriver& cuda_driver();

}  // namespace framelane::render::vulkan
