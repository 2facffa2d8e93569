#include "cuda/foreign_streams.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "core/lone_context.h"
#include "cuda/capture_pause.h"
#include "cuda/runtime.h"
#include "framelane/transfer.h"

namespace framelane::cuda {
namespace {

constexpr size_t kMostReturnedBytes = size_t{1} << 30;

/// Holds buffers that their borrowers have dropped, until the work that may read them is done.
class Returns {
 public:
  Returns() {
    std::thread([this] { release_forever(); }).detach();
  }

  void add(std::shared_ptr<Buffer> buffer, uintptr_t stream) {
    const std::lock_guard lock(mutex_);
    bytes_ += buffer->size();
    has_other_streams_ |= stream != ForeignStreams::kDefaultStream;
    waiting_.push_back(std::move(buffer));
    changed_.notify_all();
  }

  /// Keeps a host that queues work faster than the device does it from taking all memory.
  void wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return bytes_ <= kMostReturnedBytes; });
  }

 private:
  void release_forever() {
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return !waiting_.empty(); });
      auto buffers = std::exchange(waiting_, {});
      const size_t bytes = bytes_;
      const bool whole_device = std::exchange(has_other_streams_, false);
      lock.unlock();
      wait_for_work(whole_device);
      buffers.clear();
      lock.lock();
      bytes_ -= bytes;
      changed_.notify_all();
    }
  }

  /// Any stream but the default one may have been destroyed by now, so it cannot be asked.
  static void wait_for_work(bool whole_device) {
    if (whole_device) {
      const CapturePause pause;
      cudaDeviceSynchronize();
      return;
    }
    try {
      record_fence(cudaStreamLegacy)->wait();
    } catch (const FatalError&) {
      cudaGetLastError();  // A device that has failed, or is shutting down, reads nothing more.
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Buffer>> waiting_;
  size_t bytes_ = 0;
  bool has_other_streams_ = false;
};

/// What copy_payload() needs, outside a run.
class CopyContext final : public LoneContext {
 public:
  explicit CopyContext(Device& device) : device_(device), stream_(device.create_stream()) {}

  Payload allocate(Format format, MemoryType memory) override {
    return Payload::allocate(std::move(format),
                             memory == MemoryType::CudaDevice ? device_.pool(memory) : host_pool());
  }
  DeviceStream& stream() override { return *stream_; }
  void retain(std::shared_ptr<const void> /*object*/) override {}
  void emit_on(int /*pin*/, Frame /*frame*/) override {}
  void fail(const FrameInfo& /*frame*/, Diagnostic /*diagnostic*/) override {}

 private:
  Device& device_;
  std::unique_ptr<DeviceStream> stream_;
};

class CudaForeignStreams final : public ForeignStreams {
 public:
  explicit CudaForeignStreams(Device& device) : device_(device), inbound_(device.create_stream()) {}

  std::shared_ptr<const void> lend(std::shared_ptr<Buffer> buffer, uintptr_t stream) override {
    returns_.wait_for_room();
    if (buffer->ready() && stream != kUnknownStream) {
      const OnOwnDevice on_own_device;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): libraries exchange streams as numbers.
      wait_on(reinterpret_cast<cudaStream_t>(stream), *buffer->ready());
    }
    const void* address = buffer->data();
    return {address, [this, buffer = std::move(buffer), stream](const void*) mutable {
              returns_.add(std::move(buffer), stream);
            }};
  }

  uintptr_t inbound_stream() override { return reinterpret_cast<uintptr_t>(inbound_->native()); }

  std::shared_ptr<const Fence> record_inbound() override {
    const OnOwnDevice on_own_device;
    return inbound_->record();
  }

  Payload copy(const Payload& from, MemoryType memory) override {
    const OnOwnDevice on_own_device;
    CopyContext context(device_);
    if (from.buffer && from.buffer->ready()) context.stream().wait(*from.buffer->ready());
    Payload copied = copy_payload(from, memory, context);
    context.stream().record()->wait();
    return copied;
  }

 private:
  Device& device_;
  const std::unique_ptr<DeviceStream> inbound_;
  Returns returns_;
};

}  // namespace

OnOwnDevice::OnOwnDevice() {
  if (cudaGetDevice(&previous_) == cudaSuccess && previous_ != 0) cudaSetDevice(0);
}

OnOwnDevice::~OnOwnDevice() {
  if (previous_ != 0) cudaSetDevice(previous_);
}

std::unique_ptr<ForeignStreams> make_foreign_streams(Device& device) {
  const OnOwnDevice on_own_device;
  return std::make_unique<CudaForeignStreams>(device);
}

}  // namespace framelane::cuda
