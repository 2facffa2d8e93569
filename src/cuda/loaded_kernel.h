#pragma once

#include <cuda.h>

#include <string>

#include "cuda/kernel_compiler.h"
#include "cuda/runtime.h"

namespace framelane::cuda {

/// A fused kernel on the device. It stays loaded for the life of the process.
class LoadedKernel {
 public:
  /// Compiles and loads `source` the first time it is seen. Thread-safe. Throws FatalError.
  static const LoadedKernel& get(const std::string& source);

  /// `jobs` is in device memory.
  void launch(cudaStream_t stream, int blocks_per_job, int job_count, const void* jobs) const;

 private:
  CUfunction function_ = nullptr;
};

/// A source file of named kernels on the device. It stays loaded for the life of the process, so
/// make one for each source and keep it. Thread-safe. Failures throw FatalError.
class LoadedModule {
 public:
  LoadedModule(const std::string& source, Arithmetic arithmetic);

  /// `name` is that of an `extern "C"` kernel.
  CUfunction find(const char* name) const;
  /// For a kernel with one parameter, which is copied from `argument` before this returns.
  static void launch(CUfunction kernel, cudaStream_t stream, int blocks, int threads,
                     const void* argument);

 private:
  CUmodule module_ = nullptr;
};

/// The context of all the engine's memory and streams, for libraries that call the driver.
CUcontext driver_context();

}  // namespace framelane::cuda
