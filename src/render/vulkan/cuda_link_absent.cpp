// Takes the place of cuda_link.cpp where the CUDA toolkit's headers are missing.
#include "render/video_renderer.h"
#include "render/vulkan/cuda_link.h"

namespace framelane::render::vulkan {

std::unique_ptr<CudaLink> open_cuda_link() {
  throw RenderError("the renderer was built without the CUDA toolkit");
}

}  // namespace framelane::render::vulkan
