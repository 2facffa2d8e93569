#include "render/vulkan/cuda_link.h"

#include <unistd.h>

#include <bit>
#include <functional>
#include <vector>

#include "render/vulkan/cuda_driver.h"
#include "render/vulkan/store_plane_ptx.h"

namespace framelane::render::vulkan {
namespace {

class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context)
      : pushed_(cuda_driver().push_context.unchecked(context) == CUDA_SUCCESS) {}
  CurrentContext(const CurrentContext&) = delete;

  ~CurrentContext() {
    CUcontext popped = nullptr;
    if (pushed_) cuda_driver().pop_context.unchecked(&popped);
  }

 private:
  bool pushed_;  ///< If not, the call that needs the context reports it.
};

/// Destroys CUDA objects, the newest first, also when their owner's constructor throws.
class Cleanup {
 public:
  explicit Cleanup(CUcontext context) : context_(context) {}
  Cleanup(const Cleanup&) = delete;

  ~Cleanup() {
    const CurrentContext current(context_);
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

  template <class Destroy, class Handle>
  void add(const Destroy& destroy, Handle handle) {
    steps_.emplace_back([destroy, handle] { destroy.unchecked(handle); });
  }

 private:
  CUcontext context_;
  std::vector<std::function<void()>> steps_;
};

/// CUDA takes over a file descriptor only if the import succeeds.
template <class Import, class Handle, class Description>
void import_fd(const Import& call, Handle* handle, const Description& description) {
  const CUresult result = call.unchecked(handle, &description);
  if (result == CUDA_SUCCESS) return;
  close(description.handle.fd);
  throw_cuda_error(result, call.name);
}

class PrimaryContext {
 public:
  PrimaryContext() {
    const CudaDriver& cuda = cuda_driver();
    cuda.init(0U);
    if (cuda.current_device.unchecked(&device_) != CUDA_SUCCESS) cuda.get_device(&device_, 0);
    cuda.retain_context(&context_, device_);
  }
  PrimaryContext(const PrimaryContext&) = delete;
  ~PrimaryContext() { cuda_driver().release_context.unchecked(device_); }

  CUdevice device() const { return device_; }
  CUcontext get() const { return context_; }

 private:
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

class Link final : public CudaLink {
 public:
  std::array<char, 16> uuid() const override {
    CUuuid uuid{};
    cuda_driver().device_uuid(&uuid, context_.device());
    return std::bit_cast<std::array<char, 16>>(uuid);
  }

  std::unique_ptr<CudaImage> import_image(int fd, uint64_t bytes, PlaneShape shape) override;
  std::unique_ptr<CudaSemaphore> import_semaphore(int fd) override;

  CUcontext context() const { return context_.get(); }

  /// Compiled on first use. The context must be current.
  CUfunction store_kernel() {
    if (store_kernel_ == nullptr) {
      CUmodule module = nullptr;
      cuda_driver().load_module(&module, kStorePlanePtx);
      cleanup_.add(cuda_driver().unload_module, module);
      cuda_driver().find_kernel(&store_kernel_, module, "store_plane");
    }
    return store_kernel_;
  }

 private:
  PrimaryContext context_;
  Cleanup cleanup_{context_.get()};
  CUfunction store_kernel_ = nullptr;
};

class ImportedImage final : public CudaImage {
 public:
  ImportedImage(Link& link, int fd, uint64_t bytes, PlaneShape shape)
      : link_(link), shape_(shape), cleanup_(link.context()) {
    const CudaDriver& cuda = cuda_driver();
    const CurrentContext current(link.context());

    CUDA_EXTERNAL_MEMORY_HANDLE_DESC allocation{};
    allocation.type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
    allocation.handle.fd = fd;
    allocation.size = bytes;
    allocation.flags = CUDA_EXTERNAL_MEMORY_DEDICATED;
    CUexternalMemory memory = nullptr;
    import_fd(cuda.import_memory, &memory, allocation);
    cleanup_.add(cuda.destroy_memory, memory);

    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC image{};
    image.arrayDesc = {.Width = static_cast<size_t>(shape.size.width),
                       .Height = static_cast<size_t>(shape.size.height),
                       .Depth = 0,
                       .Format = CU_AD_FORMAT_UNSIGNED_INT8,
                       .NumChannels = static_cast<unsigned>(shape.channels),
                       .Flags = CUDA_ARRAY3D_SURFACE_LDST};
    image.numLevels = 1;
    CUmipmappedArray levels = nullptr;
    cuda.map_levels(&levels, memory, &image);
    cleanup_.add(cuda.destroy_levels, levels);
    cuda.get_level(&array_, levels, 0U);

    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array_;
    cuda.create_surface(&surface_, &resource);
    cleanup_.add(cuda.destroy_surface, surface_);
  }

  void store(const FramePlane& from, void* stream) override {
    constexpr unsigned kAcross = 32, kDown = 8;
    const uint8_t* data = from.data;
    unsigned stride = from.stride, channels = shape_.channels;
    unsigned width = shape_.size.width, height = shape_.size.height;
    void* arguments[] = {&surface_, static_cast<void*>(&data), &stride, &width, &height, &channels};
    const CurrentContext current(link_.context());
    cuda_driver().launch(link_.store_kernel(), (width + kAcross - 1) / kAcross,
                         (height + kDown - 1) / kDown, 1U, kAcross, kDown, 1U, 0U,
                         static_cast<CUstream>(stream), arguments, nullptr);
  }

  void copy(const FramePlane& from, void* stream) override {
    if (!try_copy(from, static_cast<CUstream>(stream))) store(from, stream);
  }

 private:
  /// CUDA may refuse a copy within the device if cuMemAllocPitch did not choose the stride.
  bool try_copy(const FramePlane& from, CUstream stream) {
    constexpr int kAlignment = 32;
    const auto address = reinterpret_cast<CUdeviceptr>(from.data);
    if (address % kAlignment != 0 || from.stride % kAlignment != 0) return false;
    const CUDA_MEMCPY2D rows{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = address,
                             .srcPitch = static_cast<size_t>(from.stride),
                             .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                             .dstArray = array_,
                             .WidthInBytes = shape_.row_bytes(),
                             .Height = static_cast<size_t>(shape_.size.height)};
    const CurrentContext current(link_.context());
    const auto& copy_rows = cuda_driver().copy_rows;
    const CUresult result = copy_rows.unchecked(&rows, stream);
    if (result == CUDA_ERROR_INVALID_VALUE) return false;
    if (result != CUDA_SUCCESS) throw_cuda_error(result, copy_rows.name);
    return true;
  }

  Link& link_;
  PlaneShape shape_;
  Cleanup cleanup_;
  CUarray array_ = nullptr;
  CUsurfObject surface_ = 0;
};

class ImportedSemaphore final : public CudaSemaphore {
 public:
  ImportedSemaphore(CUcontext context, int fd) : context_(context), cleanup_(context) {
    const CurrentContext current(context);
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{};
    description.type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD;
    description.handle.fd = fd;
    import_fd(cuda_driver().import_semaphore, &semaphore_, description);
    cleanup_.add(cuda_driver().destroy_semaphore, semaphore_);
  }

  void signal(void* stream) override {
    const CurrentContext current(context_);
    const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS none{};
    cuda_driver().signal_semaphores(&semaphore_, &none, 1U, static_cast<CUstream>(stream));
  }

 private:
  CUcontext context_;
  Cleanup cleanup_;
  CUexternalSemaphore semaphore_ = nullptr;
};

std::unique_ptr<CudaImage> Link::import_image(int fd, uint64_t bytes, PlaneShape shape) {
  return std::make_unique<ImportedImage>(*this, fd, bytes, shape);
}

std::unique_ptr<CudaSemaphore> Link::import_semaphore(int fd) {
  return std::make_unique<ImportedSemaphore>(context(), fd);
}

}  // namespace

std::unique_ptr<CudaLink> open_cuda_link() { return std::make_unique<Link>(); }

}  // namespace framelane::render::vulkan
