// ONNX Runtime's library, which is loaded when a model first needs it.
#pragma once

#include <string>

namespace framelane::ort {

struct Library {
  std::string path;
  std::string version;
  bool has_tensorrt = false;
  bool has_cuda = false;
  void* const* functions = nullptr;  ///< Its OrtApi.
};

/// The one that FRAMELANE_ONNXRUNTIME names; else Framelane's own, the system's, or a Python
/// package's. Thread-safe. Throws Error that says how to get one.
const Library& library();

}  // namespace framelane::ort
