#include "modules/image/nvjpeg/library.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <vector>

#include "cuda/runtime.h"

namespace framelane::nvjpeg {
namespace {

/// nvJPEG rounds its buffers up to this, so that files of similar size do not make it reallocate.
constexpr size_t kPadding = size_t{1} << 20;

/// Lends a pool's memory to nvJPEG, and takes it back once the stream has passed the free.
class StreamOrderedAllocator {
 public:
  explicit StreamOrderedAllocator(MemoryPool& pool) : pool_(pool) {}

  static int allocate(void* self, void** memory, size_t size, cudaStream_t /*stream*/) noexcept {
    try {
      *memory = static_cast<StreamOrderedAllocator*>(self)->lend(size);
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  }

  static int release(void* self, void* memory, size_t /*size*/, cudaStream_t stream) noexcept {
    try {
      static_cast<StreamOrderedAllocator*>(self)->take_back(memory, stream);
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  }

 private:
  struct Returning {
    std::shared_ptr<Buffer> buffer;
    std::shared_ptr<const Fence> idle;
  };

  void* lend(size_t size) {
    const std::lock_guard lock(mutex_);
    std::erase_if(returning_, [](const Returning& loan) { return loan.idle->is_done(); });
    std::shared_ptr<Buffer> buffer = pool_.allocate(size);
    void* memory = buffer->data();
    lent_[memory] = std::move(buffer);
    return memory;
  }

  void take_back(void* memory, cudaStream_t stream) {
    const std::lock_guard lock(mutex_);
    if (auto loan = lent_.extract(memory)) {
      returning_.push_back({std::move(loan.mapped()), cuda::record_fence(stream)});
    }
  }

  MemoryPool& pool_;
  std::mutex mutex_;
  std::map<void*, std::shared_ptr<Buffer>> lent_;
  std::vector<Returning> returning_;
};

std::unique_ptr<Library> start() {
  using Allocator = StreamOrderedAllocator;
  static auto& device = *new Allocator(open_cuda_device().pool(MemoryType::CudaDevice));
  static auto& pinned = *new Allocator(open_cuda_device().pool(MemoryType::HostPinned));
  auto library = std::make_unique<Library>();
  library->device_allocator = {Allocator::allocate, Allocator::release, &device};
  library->pinned_allocator = {Allocator::allocate, Allocator::release, &pinned};
  const auto create = [&](nvjpegBackend_t backend) {
    // Interpolated chroma is what libjpeg gives on the CPU.
    return nvjpegCreateExV2(backend, &library->device_allocator, &library->pinned_allocator,
                            NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION, &library->handle);
  };
  if (create(NVJPEG_BACKEND_HARDWARE) == NVJPEG_STATUS_SUCCESS) {
    unsigned engines = 0;
    unsigned cores = 0;
    if (nvjpegGetHardwareDecoderInfo(library->handle, &engines, &cores) == NVJPEG_STATUS_SUCCESS) {
      library->engine_count = static_cast<int>(engines * cores);
    }
  } else {
    check(create(NVJPEG_BACKEND_DEFAULT), "start");
  }
  check(nvjpegSetDeviceMemoryPadding(kPadding, library->handle), "start");
  check(nvjpegSetPinnedMemoryPadding(kPadding, library->handle), "start");
  return library;
}

}  // namespace

Library& Library::get() {
  static Library& library = *start().release();  // CUDA may be gone before static destructors run.
  return library;
}

void check(nvjpegStatus_t status, std::string_view action) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) throw Error(cuda::out_of_memory("nvJPEG", action));
  throw Error("E804",
              fmt::format("nvJPEG failed to {}: status {}", action, static_cast<int>(status)),
              "run again with --device cpu");
}

}  // namespace framelane::nvjpeg
