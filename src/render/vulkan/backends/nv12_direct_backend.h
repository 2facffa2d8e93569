#pragma once

#include "render/vulkan/texture_backend.h"
#include "spirv/nv12.h"

namespace framelane::render::vulkan {

/// The two planes stay on the device and reach the shader as they are. Host frames are uploaded.
class NV12DirectBackend final : public TextureBackend {
 public:
  explicit NV12DirectBackend(const BackendContext& context) : TextureBackend(context, nv12_spirv) {}

  std::string_view name() const override { return "NV12DirectBackend"; }

 private:
  std::unique_ptr<FrameTextures> make_textures(const BackendContext& context,
                                               const VideoFrame& like) const override {
    if (like.memory == Memory::Host) return make_uploaded_textures(context, like);
    return make_shared_textures(context, like, &CudaImage::copy);
  }
};

}  // namespace framelane::render::vulkan
