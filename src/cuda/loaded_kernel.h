#pragma once

#include <cuda.h>

#include <string>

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

}  // namespace framelane::cuda
