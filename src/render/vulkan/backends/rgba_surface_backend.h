#pragma once

#include "render/vulkan/texture_backend.h"
#include "spirv/rgba.h"

namespace framelane::render::vulkan {

/// A CUDA kernel writes the shared image through a surface object. Host frames are uploaded.
class RGBASurfaceBackend final : public TextureBackend {
 public:
  explicit RGBASurfaceBackend(const BackendContext& context)
      : TextureBackend(context, rgba_spirv) {}

  std::string_view name() const override { return "RGBASurfaceBackend"; }

 private:
  std::unique_ptr<FrameTextures> make_textures(const BackendContext& context,
                                               const VideoFrame& like) const override {
    if (like.memory == Memory::Host) return make_uploaded_textures(context, like);
    return make_shared_textures(context, like, &CudaImage::store);
  }
};

}  // namespace framelane::render::vulkan
