#include "cuda/replay_block.h"

#include <algorithm>
#include <bit>
#include <mutex>

namespace framelane::cuda {
namespace {

constexpr size_t kSmallestBlock = size_t{16} << 10;
constexpr size_t kMostGraphs = 64;

/// Other threads may be queueing work on a run's streams, so captures have one of their own.
struct CaptureStream {
  CaptureStream() {
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
  }

  std::mutex mutex;
  cudaStream_t handle = nullptr;
};

}  // namespace

std::span<uint8_t> ReplayBlock::prepare(size_t size, Device& device) {
  if (!device_ || device_->size() < size) {
    graphs_.clear();
    const size_t capacity = std::bit_ceil(std::max(size, kSmallestBlock));
    host_ = device.pool(MemoryType::HostPinned).allocate(capacity);
    device_ = device.pool(MemoryType::CudaDevice).allocate(capacity);
  }
  size_ = size;
  std::fill_n(host_->data(), size, 0);
  return {host_->data(), size};
}

void ReplayBlock::run(Shape shape, const Enqueue& enqueue, bool replay, StepContext& context) {
  cudaStream_t stream = native(context.stream());
  if (!replay) return upload_and_enqueue(stream, enqueue);
  shape.push_back(size_);
  if (graphs_.size() == kMostGraphs && !graphs_.contains(shape)) graphs_.clear();
  const auto [entry, is_new] = graphs_.try_emplace(std::move(shape));
  if (is_new) return upload_and_enqueue(stream, enqueue);
  Graph& graph = entry->second;
  if (!graph) {
    graph = capture(enqueue);
    context.count(Counter::GraphCaptures, 1);
  }
  check(cudaGraphLaunch(graph.get(), stream), "launch a graph");
  context.count(Counter::GraphLaunches, 1);
}

void ReplayBlock::upload_and_enqueue(cudaStream_t stream, const Enqueue& enqueue) const {
  check(cudaMemcpyAsync(device_->data(), host_->data(), size_, cudaMemcpyHostToDevice, stream),
        "upload parameters");
  enqueue(stream, device_->data());
}

ReplayBlock::Graph ReplayBlock::capture(const Enqueue& enqueue) const {
  static CaptureStream stream;
  cudaGraph_t recorded = nullptr;
  {
    const std::lock_guard lock(stream.mutex);
    check(cudaStreamBeginCapture(stream.handle, cudaStreamCaptureModeThreadLocal), "capture");
    try {
      upload_and_enqueue(stream.handle, enqueue);
    } catch (...) {
      if (cudaStreamEndCapture(stream.handle, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
      throw;
    }
    check(cudaStreamEndCapture(stream.handle, &recorded), "capture");
  }
  cudaGraphExec_t graph = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&graph, recorded, 0);
  cudaGraphDestroy(recorded);
  check(status, "instantiate a graph");
  return Graph(graph);
}

}  // namespace framelane::cuda
