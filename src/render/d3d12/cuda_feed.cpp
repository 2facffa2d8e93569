// UNTESTED: this is compiled, but has never run, as Wine has no shared handles.

#include "render/d3d12/cuda_feed.h"

#include <cuda.h>

#include <functional>
#include <string>
#include <type_traits>

// cuda.h defines some names as others, such as cuMemcpy2DAsync as cuMemcpy2DAsync_v2. The second
// macro lets that happen first, so that the function that is loaded is the one that is declared.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define FRAMELANE_LOAD_EXACTLY(name) decltype(&::name) name = load<decltype(&::name)>(#name)
#define FRAMELANE_LOAD(name) FRAMELANE_LOAD_EXACTLY(name)

namespace framelane::render::d3d12 {
namespace {

/// The library stays loaded, as contexts live in it.
struct Driver {
  template <class Function>
  Function load(const char* name) {
    const FARPROC address = library != nullptr ? GetProcAddress(library, name) : nullptr;
    complete = complete && address != nullptr;
    return reinterpret_cast<Function>(reinterpret_cast<void*>(address));
  }

  HMODULE library = LoadLibraryExW(L"nvcuda.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  bool complete = true;
  FRAMELANE_LOAD(cuGetErrorString);
  FRAMELANE_LOAD(cuCtxGetCurrent);
  FRAMELANE_LOAD(cuCtxGetDevice);
  FRAMELANE_LOAD(cuCtxPushCurrent);
  FRAMELANE_LOAD(cuCtxPopCurrent);
  FRAMELANE_LOAD(cuDeviceGetLuid);
  FRAMELANE_LOAD(cuImportExternalMemory);
  FRAMELANE_LOAD(cuDestroyExternalMemory);
  FRAMELANE_LOAD(cuExternalMemoryGetMappedMipmappedArray);
  FRAMELANE_LOAD(cuMipmappedArrayGetLevel);
  FRAMELANE_LOAD(cuMipmappedArrayDestroy);
  FRAMELANE_LOAD(cuImportExternalSemaphore);
  FRAMELANE_LOAD(cuDestroyExternalSemaphore);
  FRAMELANE_LOAD(cuSignalExternalSemaphoresAsync);
  FRAMELANE_LOAD(cuMemcpy2DAsync);
};

const Driver& cuda() {
  static const Driver driver;
  return driver;
}

void check_cuda(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  cuda().cuGetErrorString(result, &reason);
  throw RenderError(std::string("CUDA could not ") + action + ": " +
                    (reason != nullptr ? reason : "unknown error"));
}

template <class Pointer>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, std::function<void(Pointer)>>;

/// Makes the context current while the result lives, as any thread may use the renderer.
Owned<CUcontext> enter(CUcontext context) {
  if (cuda().cuCtxPushCurrent(context) != CUDA_SUCCESS) return nullptr;
  return {context, [](CUcontext popped) { cuda().cuCtxPopCurrent(&popped); }};
}

Handle share(Device& device, ID3D12DeviceChild& object) {
  HANDLE handle = nullptr;
  check(device->CreateSharedHandle(&object, nullptr, GENERIC_ALL, nullptr, &handle),
        "share an object with CUDA");
  return Handle(handle);
}

/// A texture as CUDA sees it.
struct SharedPlane {
  SharedPlane(Device& device, ID3D12Resource& texture, const PlaneShape& plane) : shape(plane) {
    const Handle handle = share(device, texture);
    const D3D12_RESOURCE_DESC description = texture.GetDesc();
    const CUDA_EXTERNAL_MEMORY_HANDLE_DESC source{
        .type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_RESOURCE,
        .handle = {.win32 = {.handle = handle.get()}},
        .size = device->GetResourceAllocationInfo(0, 1, &description).SizeInBytes,
        .flags = CUDA_EXTERNAL_MEMORY_DEDICATED};
    CUexternalMemory imported = nullptr;
    check_cuda(cuda().cuImportExternalMemory(&imported, &source), "import a texture");
    memory = {imported, cuda().cuDestroyExternalMemory};

    const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC mapping{
        .arrayDesc = {.Width = description.Width,
                      .Height = description.Height,
                      .Format = CU_AD_FORMAT_UNSIGNED_INT8,
                      .NumChannels = static_cast<unsigned>(shape.channels),
                      .Flags = CUDA_ARRAY3D_SURFACE_LDST},
        .numLevels = 1};
    CUmipmappedArray mapped = nullptr;
    check_cuda(cuda().cuExternalMemoryGetMappedMipmappedArray(&mapped, imported, &mapping),
               "map a texture");
    levels = {mapped, cuda().cuMipmappedArrayDestroy};
    check_cuda(cuda().cuMipmappedArrayGetLevel(&array, mapped, 0), "map a texture");
  }

  void write(const FramePlane& from, CUstream stream) const {
    const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = reinterpret_cast<CUdeviceptr>(from.data),
                             .srcPitch = static_cast<size_t>(from.stride),
                             .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                             .dstArray = array,
                             .WidthInBytes = shape.row_bytes(),
                             .Height = static_cast<size_t>(shape.size.height)};
    check_cuda(cuda().cuMemcpy2DAsync(&copy, stream), "copy a plane into its texture");
  }

  PlaneShape shape;
  Owned<CUexternalMemory> memory;
  Owned<CUmipmappedArray> levels;
  CUarray array = nullptr;
};

/// Each slot has a fence of its own, as frames on different streams may finish in any order.
struct Slot {
  Slot(Device& device, const VideoFrame& frame) : textures(device, frame) {
    for (int index = 0; index < plane_count(frame.layout); ++index) {
      planes.emplace_back(device, *textures.planes[index].Get(),
                          plane_shape(frame.layout, frame.size, index));
    }
    check(device->CreateFence(0, D3D12_FENCE_FLAG_SHARED, IID_PPV_ARGS(&fence)), "make a fence");
    const Handle handle = share(device, *fence.Get());
    const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC source{
        .type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE,
        .handle = {.win32 = {.handle = handle.get()}}};
    CUexternalSemaphore imported = nullptr;
    check_cuda(cuda().cuImportExternalSemaphore(&imported, &source), "import a fence");
    semaphore = {imported, cuda().cuDestroyExternalSemaphore};
  }

  FrameTextures textures;
  std::vector<SharedPlane> planes;
  ComPtr<ID3D12Fence> fence;
  Owned<CUexternalSemaphore> semaphore;
  uint64_t frames_written = 0;
};

class CudaFeed final : public IFrameFeed {
 public:
  CudaFeed(Device& device, CUcontext context) : device_(device), context_(context) {}
  ~CudaFeed() override {
    const auto current = enter(context_);
    ring_ = {};
  }

  void load(const VideoFrame& frame) override {
    const auto current = enter(context_);
    std::unique_ptr<Slot>& slot = ring_.advance([this](uint64_t value) { device_.wait(value); });
    if (!slot || slot->textures.size != frame.size) slot = std::make_unique<Slot>(device_, frame);

    auto* stream = static_cast<CUstream>(frame.cuda_stream);
    for (size_t index = 0; index < slot->planes.size(); ++index) {
      slot->planes[index].write(frame.planes[index], stream);
    }
    const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS written{
        .params = {.fence = {.value = ++slot->frames_written}}};
    CUexternalSemaphore semaphore = slot->semaphore.get();
    check_cuda(cuda().cuSignalExternalSemaphoresAsync(&semaphore, &written, 1, stream),
               "signal a fence");
    check(device_.queue().Wait(slot->fence.Get(), slot->frames_written), "wait for CUDA");
    // CUDA is writing to the slot, even if nothing is drawn from it.
    ring_.hold_until(device_.signal());
  }

  const FrameTextures& finish_loading(CommandList& /*list*/) override {
    return ring_.current()->textures;
  }

  void hold_until(uint64_t fence_value) override { ring_.hold_until(fence_value); }

 private:
  Device& device_;
  CUcontext context_;
  UploadRing<std::unique_ptr<Slot>> ring_;
};

class CudaSharing final : public ICudaSharing {
 public:
  CudaSharing(CUcontext context, LUID adapter) : context_(context), adapter_(adapter) {}

  LUID adapter() const override { return adapter_; }
  std::unique_ptr<IFrameFeed> make_feed(Device& device) const override {
    return std::make_unique<CudaFeed>(device, context_);
  }

 private:
  CUcontext context_;
  LUID adapter_;
};

}  // namespace

std::unique_ptr<ICudaSharing> find_cuda() {
  CUcontext context = nullptr;
  CUdevice device = 0;
  LUID adapter{};
  unsigned nodes = 0;
  const bool found =
      cuda().complete && cuda().cuCtxGetCurrent(&context) == CUDA_SUCCESS &&
      cuda().cuCtxGetDevice(&device) == CUDA_SUCCESS &&
      cuda().cuDeviceGetLuid(reinterpret_cast<char*>(&adapter), &nodes, device) == CUDA_SUCCESS;
  return found ? std::make_unique<CudaSharing>(context, adapter) : nullptr;
}

}  // namespace framelane::render::d3d12
