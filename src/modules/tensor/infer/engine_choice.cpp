#include "modules/tensor/infer/engine_choice.h"

#include <fmt/core.h>

#include "framelane/diagnostic.h"
#include "modules/tensor/infer/network.h"
#include "modules/tensor/infer/ort/library.h"

namespace framelane::infer {
namespace {

/// Empty if it can run the network.
std::string why_not_cudnn(const Network& network) {
  const std::string& unknown = network.shapes.unknown_operator;
  const std::string lacked = unknown.empty() ? lacked_by_cudnn(network) : "the operator " + unknown;
  if (!lacked.empty()) return "the cuDNN engine lacks " + lacked;
  return FRAMELANE_HAVE_CUDNN ? "" : "Framelane was built without cuDNN";
}

/// A missing library is reported by the step that needs it.
ort::Library installed_runtime() {
  try {
    return ort::library();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

GpuChoice choose_gpu_engine(const Network& network, std::string_view wanted) {
  const std::string obstacle =
      wanted == "onnxruntime" ? "'engine' is onnxruntime" : why_not_cudnn(network);
  if (wanted == "cudnn") {
    if (obstacle.empty()) return {"cudnn", "'engine' is cudnn"};
    throw Error(
        "E528",
        fmt::format("'engine' is cudnn for the model '{}', but {}", network.model->path, obstacle),
        "Remove 'engine', so that ONNX Runtime runs it.");
  }
  if (has_open_axes(network.outputs)) {
    return {"none", obstacle + ", and the outputs' sizes vary, so ONNX Runtime runs on the CPU"};
  }
  const ort::Library runtime = installed_runtime();
  if (runtime.has_tensorrt) return {"tensorrt", "ONNX Runtime has the TensorRT provider"};
  if (obstacle.empty()) return {"cudnn", "the cuDNN engine has all of the model's operators"};
  if (runtime.has_cuda) return {"cuda", obstacle};
  return {"none", obstacle + ", and ONNX Runtime has no GPU provider"};
}

}  // namespace framelane::infer
