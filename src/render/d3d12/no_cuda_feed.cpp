// Takes the place of cuda_feed.cpp where there is no cuda.h.

#include "render/d3d12/cuda_feed.h"

namespace framelane::render::d3d12 {

std::unique_ptr<ICudaSharing> find_cuda() { return nullptr; }

}  // namespace framelane::render::d3d12
