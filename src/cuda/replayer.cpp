#include "cuda/replayer.h"

#include <algorithm>
#include <bit>
#include <exception>
#include <map>
#include <type_traits>

#include "cuda/capture_pause.h"
#include "cuda/object_pool.h"
#include "cuda/runtime.h"

namespace framelane::cuda {
namespace {

constexpr size_t kSmallestBlock = size_t{16} << 10;
constexpr size_t kMostGraphs = 64;

using Works = std::span<const ReplayableWork>;
using Shape = std::vector<uint64_t>;

/// Other threads may be queueing work on a run's streams, so captures have one of their own.
struct CaptureStream {
  CaptureStream() {
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
  }

  cudaStream_t handle = nullptr;
};

size_t room_for(const ReplayableWork& work) { return (work.parameters.size() + 15) / 16 * 16; }

Shape shape_of(Works works) {
  Shape shape;
  for (const ReplayableWork& work : works) {
    shape.insert(shape.end(), {room_for(work), work.shape.size()});
    shape.insert(shape.end(), work.shape.begin(), work.shape.end());
  }
  return shape;
}

/// Parameters in pinned and in device memory, with the graphs of the work that reads them there.
/// It serves one run at a time.
class ParameterBlock {
 public:
  /// Growing drops the graphs.
  void fill(Works works, Device& device) {
    size_ = 0;
    for (const ReplayableWork& work : works) size_ += room_for(work);
    if (!device_ || device_->size() < size_) {
      graphs_.clear();
      const size_t capacity = std::bit_ceil(std::max(size_, kSmallestBlock));
      host_ = device.pool(MemoryType::HostPinned).allocate(capacity);
      device_ = device.pool(MemoryType::CudaDevice).allocate(capacity);
    }
    uint8_t* place = host_->data();
    for (const ReplayableWork& work : works) {
      std::ranges::copy(work.parameters, place);
      place += room_for(work);
    }
  }

  void upload_and_enqueue(Works works, cudaStream_t stream) const {
    check(cudaMemcpyAsync(device_->data(), host_->data(), size_, cudaMemcpyHostToDevice, stream),
          "upload parameters");
    uint8_t* place = device_->data();
    for (const ReplayableWork& work : works) {
      work.enqueue(stream, place);
      place += room_for(work);
    }
  }

  /// Null for a shape that is new, or that cannot be captured just now.
  cudaGraphExec_t graph_of(Works works, StepContext& context) {
    Shape shape = shape_of(works);
    if (graphs_.size() == kMostGraphs && !graphs_.contains(shape)) graphs_.clear();
    const auto [entry, is_new] = graphs_.try_emplace(std::move(shape));
    Graph& graph = entry->second;
    if (!is_new && !graph) {
      graph = capture(works);
      if (graph) context.count(Counter::GraphCaptures, 1);
    }
    return graph.get();
  }

 private:
  struct DestroyGraph {
    void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
  };
  using Graph = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, DestroyGraph>;

  Graph capture(Works works) const;

  std::shared_ptr<Buffer> host_;
  std::shared_ptr<Buffer> device_;
  size_t size_ = 0;
  std::map<Shape, Graph> graphs_;
};

ParameterBlock::Graph ParameterBlock::capture(Works works) const {
  static CaptureStream stream;
  cudaGraph_t recorded = nullptr;
  {
    const auto lock = lock_for_capture();
    if (!lock) return nullptr;
    check(cudaStreamBeginCapture(stream.handle, cudaStreamCaptureModeThreadLocal), "capture");
    std::exception_ptr failure;
    try {
      upload_and_enqueue(works, stream.handle);
    } catch (...) {
      failure = std::current_exception();
    }
    const cudaError_t ended = cudaStreamEndCapture(stream.handle, &recorded);
    if (ended == cudaErrorStreamCaptureInvalidated) {
      cudaGetLastError();  // Another thread waited for the device, which is none the worse.
      return nullptr;
    }
    if (failure) {
      if (ended == cudaSuccess) cudaGraphDestroy(recorded);
      std::rethrow_exception(failure);
    }
    check(ended, "capture");
  }
  cudaGraphExec_t graph = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&graph, recorded, 0);
  cudaGraphDestroy(recorded);
  check(status, "instantiate a graph");
  return Graph(graph);
}

class CudaReplayer final : public Replayer {
 public:
  explicit CudaReplayer(bool graphs) : graphs_(graphs) {}

  void run(Works works, StepContext& context) override {
    cudaStream_t stream = native(context.stream());
    const std::shared_ptr<ParameterBlock> block = blocks_.borrow();
    context.retain(block);
    block->fill(works, context.device());
    cudaGraphExec_t graph = graphs_ ? block->graph_of(works, context) : nullptr;
    if (graph == nullptr) return block->upload_and_enqueue(works, stream);
    check(cudaGraphLaunch(graph, stream), "launch a graph");
    context.count(Counter::GraphLaunches, 1);
  }

 private:
  const bool graphs_;
  ObjectPool<ParameterBlock> blocks_;
};

}  // namespace

std::unique_ptr<Replayer> make_replayer(bool graphs) {
  return std::make_unique<CudaReplayer>(graphs);
}

}  // namespace framelane::cuda
