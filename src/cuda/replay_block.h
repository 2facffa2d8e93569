#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "cuda/runtime.h"

namespace framelane::cuda {

/// A block of parameters in device memory, with the CUDA graphs of the work that reads it. All
/// that changes from call to call (addresses, counts, live values) goes in the block, so a graph
/// captured once stays right. Borrow one from an ObjectPool for each call, and retain it.
class ReplayBlock {
 public:
  /// Queues the work on the stream, reading the block at the address. Must be safe to capture: no
  /// allocation and no waiting.
  using Enqueue = std::function<void(cudaStream_t, const uint8_t* parameters)>;
  /// Everything outside the block that the work depends on, such as kernels and grid sizes.
  using Shape = std::vector<uint64_t>;

  /// Zeroed host memory in which to write the next run's parameters. Growing drops the graphs.
  std::span<uint8_t> prepare(size_t size, Device& device);

  /// Uploads the parameters and queues the work. With `replay`, a shape that has been seen before
  /// is captured, and from then on launched as one graph.
  void run(Shape shape, const Enqueue& enqueue, bool replay, StepContext& context);

 private:
  struct DestroyGraph {
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };
  using Graph = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, DestroyGraph>;

  void upload_and_enqueue(cudaStream_t stream, const Enqueue& enqueue) const;
  Graph capture(const Enqueue& enqueue) const;

  std::shared_ptr<Buffer> host_;
  std::shared_ptr<Buffer> device_;
  size_t size_ = 0;
  std::map<Shape, Graph> graphs_;  ///< Null for a shape that has been seen once.
};

}  // namespace framelane::cuda
