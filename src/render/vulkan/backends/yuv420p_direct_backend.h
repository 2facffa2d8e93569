#pragma once

#include "render/vulkan/texture_backend.h"
#include "spirv/yuv420p.h"

namespace framelane::render::vulkan {

/// The three planes stay on the device and reach the shader as they are.
class YUV420PDirectBackend final : public TextureBackend {
 public:
  explicit YUV420PDirectBackend(const BackendContext& context)
      : TextureBackend(context, yuv420p_spirv) {}

  std::string_view name() const override { return "YUV420PDirectBackend"; }

 private:
  std::unique_ptr<FrameTextures> make_textures(const BackendContext& context,
                                               const VideoFrame& like) const override {
    return make_shared_textures(context, like, &CudaImage::copy);
  }
};

}  // namespace framelane::render::vulkan
