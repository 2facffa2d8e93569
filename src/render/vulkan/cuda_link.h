// CUDA's side of the objects that it shares with Vulkan. Needs the headers of neither.
#pragma once

#include <array>
#include <memory>

#include "render/frame_shape.h"

namespace framelane::render::vulkan {

/// A Vulkan image as CUDA sees it. Both calls queue the writing of a plane in device memory, of the
/// image's shape, on a `cudaStream_t`.
class CudaImage {
 public:
  virtual ~CudaImage() = default;

  /// With a kernel, through a surface object.
  virtual void store(const FramePlane& from, void* stream) = 0;
  /// With a device-to-device copy, or with store() for rows that are not aligned for that.
  virtual void copy(const FramePlane& from, void* stream) = 0;
};

/// A binary Vulkan semaphore. Vulkan must wait for it once after each signal.
class CudaSemaphore {
 public:
  virtual ~CudaSemaphore() = default;

  virtual void signal(void* stream) = 0;
};

/// The primary context of one device, which the CUDA runtime also uses. It outlives its imports.
/// Calls leave the thread's current context as it was, and imports take over the file descriptor.
class CudaLink {
 public:
  virtual ~CudaLink() = default;

  virtual std::array<char, 16> uuid() const = 0;
  /// `fd` is the image's dedicated allocation, of `bytes`. The image has optimal tiling.
  virtual std::unique_ptr<CudaImage> import_image(int fd, uint64_t bytes, PlaneShape shape) = 0;
  virtual std::unique_ptr<CudaSemaphore> import_semaphore(int fd) = 0;
};

/// Loads the driver and opens the thread's current device, or the first if it has none.
/// Throws RenderError, saying why, where there is no CUDA.
std::unique_ptr<CudaLink> open_cuda_link();

}  // namespace framelane::render::vulkan
