// What a module's CUDA half needs beside the SDK.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

#include "framelane/step.h"

namespace framelane::cuda {

/// Throws FatalError, naming `action`, unless `status` is success.
void check(cudaError_t status, std::string_view action);

/// E801, for CUDA or one of its libraries.
Diagnostic out_of_memory(std::string_view library, std::string_view action);

inline cudaStream_t native(DeviceStream& stream) {
  return static_cast<cudaStream_t>(stream.native());
}

struct DeviceFacts {
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;
};

/// Of the device that open_cuda_device() started.
const DeviceFacts& device_facts();

/// A fence behind the work queued so far on a stream that the engine does not own.
std::shared_ptr<const Fence> record_fence(cudaStream_t stream);
/// Makes later work on such a stream wait for `fence`.
void wait_on(cudaStream_t stream, const Fence& fence);

}  // namespace framelane::cuda
