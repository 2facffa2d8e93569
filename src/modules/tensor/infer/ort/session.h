#pragma once

#include <span>

#include "modules/tensor/infer/engine.h"
#include "modules/tensor/infer/ort/api.h"

namespace framelane::ort {

struct SessionSetup {
  int threads = 1;
  /// A file to run in the model's place, which takes up to `max_batch` frames stacked.
  std::string_view stacked_model;
  int max_batch = 1;
  /// With a `cudaStream_t`, tensors are in device memory and run() only queues work there.
  void* stream = nullptr;
};

/// A network loaded in ONNX Runtime. Thread-safe on the host. Failures throw Error.
class Session {
 public:
  /// `network` must outlive it.
  Session(const infer::Network& network, const SessionSetup& setup);

  /// Each address is that of `count` frames' tensors, back to back.
  void run(int count, const void* const* inputs, void* const* outputs) const;
  /// For one frame on the host, when the outputs' shapes are not certain.
  std::vector<onnx::Constant> run(const void* const* inputs) const;

 private:
  std::vector<OwnedValue> wrap(std::span<const onnx::Port> ports, std::span<const TensorSpec> specs,
                               int count, const void* const* addresses) const;
  /// Fills in the outputs that are null.
  void run(const std::vector<OwnedValue>& inputs, std::vector<OwnedValue>& outputs) const;

  const infer::Network& network_;
  OwnedSession session_;
  OwnedMemoryInfo memory_;
  OwnedRunOptions run_options_;
};

}  // namespace framelane::ort
