#pragma once

#include "modules/tensor/infer/engine.h"

namespace framelane::infer {

struct GpuChoice {
  std::string engine;  ///< `cudnn`; ONNX Runtime's `tensorrt` or `cuda`; or `none`.
  std::string reason;
};

/// What would run the network on a GPU, given the property `engine`. Needs no GPU. Throws Error if
/// cuDNN is asked for and cannot run it.
GpuChoice choose_gpu_engine(const Network& network, std::string_view wanted);

}  // namespace framelane::infer
