#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "cuda/chain_step.h"
#include "cuda/foreign_streams.h"
#include "cuda/object_pool.h"
#include "cuda/replayer.h"
#include "cuda/runtime.h"

namespace framelane::cuda {
namespace {

constexpr int kOldestArchitecture = 75;
/// Streams beyond the driver's default of 8 hardware queues wait for each other. Behind a JPEG
/// engine's batch, that cut encoding from 8,000 pictures a second to 700.
constexpr const char* kHardwareQueues = "32";

struct Event {
  Event() {
    check(cudaEventCreateWithFlags(&handle, cudaEventBlockingSync | cudaEventDisableTiming),
          "create an event");
  }
  cudaEvent_t handle = nullptr;
};

struct Stream {
  Stream() { check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream"); }
  cudaStream_t handle = nullptr;
};

class CudaFence final : public Fence {
 public:
  explicit CudaFence(cudaStream_t stream) : stream_(stream) {
    check(cudaEventRecord(event_->handle, stream), "record an event");
  }

  bool is_done() const override {
    if (!done_ && cudaEventQuery(event_->handle) != cudaErrorNotReady) done_ = true;
    return done_;
  }

  void wait() const override {
    check(cudaEventSynchronize(event_->handle), "finish the queued work");
    done_ = true;
  }

  void block(cudaStream_t other) const {
    if (done_ || other == stream_) return;
    check(cudaStreamWaitEvent(other, event_->handle), "order two streams");
  }

 private:
  cudaStream_t stream_;
  std::shared_ptr<Event> event_ = process_pool<Event>().borrow();
  mutable std::atomic<bool> done_ = false;
};

class CudaStream final : public DeviceStream {
 public:
  void copy(const CopyRegion& region) override {
    const auto is_dense = [&](const Plane& plane) {
      return region.rows == 1 || plane.stride == static_cast<ptrdiff_t>(region.row_bytes);
    };
    check(is_dense(region.to) && is_dense(region.from)
              ? cudaMemcpyAsync(region.to.data, region.from.data, region.row_bytes * region.rows,
                                cudaMemcpyDefault, stream_->handle)
              : cudaMemcpy2DAsync(region.to.data, region.to.stride, region.from.data,
                                  region.from.stride, region.row_bytes, region.rows,
                                  cudaMemcpyDefault, stream_->handle),
          "copy a frame");
  }

  std::shared_ptr<const Fence> record() override { return record_fence(stream_->handle); }

  void wait(const Fence& fence) override { wait_on(stream_->handle, fence); }

  void* native() override { return stream_->handle; }

 private:
  std::shared_ptr<Stream> stream_ = process_pool<Stream>().borrow();
};

void* unless_failed(cudaError_t status, void* memory) {
  if (status == cudaSuccess) return memory;
  cudaGetLastError();  // Running out of memory leaves the device usable.
  return nullptr;
}

/// Large slabs cost the driver no more time than small ones, and leave room for a run's peak.
MemoryPool::Options device_memory(size_t total_bytes) {
  const size_t first_slab = std::max(total_bytes / 16, size_t{256} << 20);
  return {.memory = MemoryType::CudaDevice,
          .first_slab = first_slab,
          .largest_slab = first_slab,
          .reserve =
              [](size_t size) {
                void* memory = nullptr;
                const cudaError_t status = cudaMalloc(&memory, size);
                return unless_failed(status, memory);
              },
          .release = [](void* memory, size_t) { cudaFree(memory); }};
}

MemoryPool::Options pinned_memory() {
  return {.memory = MemoryType::HostPinned,
          .first_slab = size_t{64} << 20,  // Pinning costs half a millisecond a MiB.
          .largest_slab = size_t{256} << 20,
          .reserve =
              [](size_t size) {
                void* memory = nullptr;
                const cudaError_t status = cudaMallocHost(&memory, size);
                return unless_failed(status, memory);
              },
          .release = [](void* memory, size_t) { cudaFreeHost(memory); }};
}

cudaDeviceProp start_cuda() {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", kHardwareQueues, 0);
  const OnOwnDevice on_own_device;
  cudaDeviceProp properties{};
  cudaError_t status = cudaSetDevice(0);
  if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, 0);
  if (status != cudaSuccess) {
    throw Error("E800", fmt::format("CUDA does not start: {}", cudaGetErrorString(status)),
                "check the driver with nvidia-smi, and CUDA_VISIBLE_DEVICES");
  }
  if (properties.major * 10 + properties.minor < kOldestArchitecture) {
    throw Error("E800", fmt::format("{} is sm_{}{}; expected sm_{} or newer", properties.name,
                                    properties.major, properties.minor, kOldestArchitecture));
  }
  return properties;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(const cudaDeviceProp& properties)
      : name_(properties.name),
        facts_{properties.major * 10 + properties.minor, properties.multiProcessorCount},
        device_pool_(device_memory(properties.totalGlobalMem)),
        pinned_pool_(pinned_memory()) {}

  std::string name() const override { return name_; }
  const DeviceFacts& facts() const { return facts_; }
  std::unique_ptr<DeviceStream> create_stream() override { return std::make_unique<CudaStream>(); }
  std::unique_ptr<Replayer> create_replayer(bool graphs) override { return make_replayer(graphs); }

  MemoryPool& pool(MemoryType memory) override {
    return memory == MemoryType::CudaDevice ? device_pool_ : pinned_pool_;
  }

  std::unique_ptr<Step> create_chain_step(ImageChain chain,
                                          const Optimisations& /*optimisations*/) override {
    return make_chain_step(std::move(chain));
  }

  ForeignStreams* foreign_streams() override {
    std::call_once(foreign_streams_made_,
                   [this] { foreign_streams_ = make_foreign_streams(*this); });
    return foreign_streams_.get();
  }

 private:
  std::string name_;
  DeviceFacts facts_;
  MemoryPool device_pool_;
  MemoryPool pinned_pool_;
  std::once_flag foreign_streams_made_;
  std::unique_ptr<ForeignStreams> foreign_streams_;
};

CudaDevice& the_device() {
  static auto& device = *new CudaDevice(start_cuda());
  return device;
}

}  // namespace

Diagnostic out_of_memory(std::string_view library, std::string_view action) {
  return {.code = "E801",
          .message = fmt::format("{} has no memory left to {}", library, action),
          .fix = "close other programs that use the GPU, or use --device cpu"};
}

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  if (status == cudaErrorMemoryAllocation) throw FatalError(out_of_memory("CUDA", action));
  throw FatalError("E802", fmt::format("CUDA failed to {}: {}", action, cudaGetErrorString(status)),
                   "run again with --device cpu, and report this if the GPU is otherwise well");
}

const DeviceFacts& device_facts() { return the_device().facts(); }

std::shared_ptr<const Fence> record_fence(cudaStream_t stream) {
  return std::make_shared<CudaFence>(stream);
}

void wait_on(cudaStream_t stream, const Fence& fence) {
  dynamic_cast<const CudaFence&>(fence).block(stream);
}

}  // namespace framelane::cuda

extern "C" framelane::Device* framelane_open_cuda_device() {
  return &framelane::cuda::the_device();
}
