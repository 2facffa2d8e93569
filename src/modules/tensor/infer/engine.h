// What runs a network for Infer.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framelane/device.h"
#include "framelane/tensor.h"
#include "modules/tensor/onnx/shapes.h"

namespace framelane::infer {

/// A model, with everything settled for one frame, whose batch axis is 1.
struct Network {
  std::shared_ptr<const onnx::Model> model;
  std::vector<TensorSpec> inputs;  ///< In the model's order and types, and dense.
  std::vector<TensorSpec> outputs;
  onnx::Shapes shapes;
};

struct EngineSetup {
  std::shared_ptr<const Network> network;
  int max_batch = 1;
  int threads = 1;           ///< The cores that an engine on the host may use.
  Device* device = nullptr;  ///< Null on the host.
};

/// The addresses of each frame's tensors, which lie in the engine's memory, 16-byte aligned.
struct BatchTable {
  const void* const* inputs = nullptr;  ///< At [frame * network.inputs.size() + position].
  void* const* outputs = nullptr;       ///< At [frame * network.outputs.size() + position].
};

struct Batch {
  int count = 0;       ///< From 1 to EngineSetup::max_batch.
  BatchTable on_host;  ///< For an engine that cannot be captured.
  /// For one that can: the table in device memory, valid by the time that the queued work runs.
  BatchTable on_device;
};

/// Runs batches of any model that it was made for; if the model is fixed at batch 1, it is the
/// engine that repeats or widens it. An engine on the host is thread-safe. One on a device has one
/// workspace, so it gets one call at a time, and its batches must run one after another.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Does whatever run() may not do for batches of `count`: allocating, compiling, tuning and
  /// waiting. Called before each run(), outside any capture, so it must be quick the second time.
  virtual void prepare(int count) = 0;
  /// On a device, queues the work on `stream`, a `cudaStream_t`; on the host, does it.
  virtual void run(const Batch& batch, void* stream) = 0;
  /// Whether run() may be captured, and the graph replayed for any batch of the same count.
  virtual bool can_capture() const = 0;
  /// Whether a batch's frames go through the network together, and not one after another.
  virtual bool runs_frames_together() const { return true; }
};

/// What the cuDNN engine lacks for this network, as `the operator GridSample`; empty if it can run
/// it. Needs no GPU and no CUDA library. Only for a network whose shapes are all known.
std::string lacked_by_cudnn(const Network& network);
/// In the family's CUDA half. Throws Error.
std::unique_ptr<Engine> make_cudnn_engine(const EngineSetup& setup);

}  // namespace framelane::infer
