#pragma once

#include "render/vulkan/texture_backend.h"
#include "spirv/yuv420p.h"

namespace framelane::render::vulkan {

/// Three planes go through a ring of mapped upload buffers, and the shader converts them.
class YUV420PUploadBackend final : public TextureBackend {
 public:
  explicit YUV420PUploadBackend(const BackendContext& context)
      : TextureBackend(context, yuv420p_spirv) {}

  std::string_view name() const override { return "YUV420PUploadBackend"; }

 private:
  std::unique_ptr<FrameTextures> make_textures(const BackendContext& context,
                                               const VideoFrame& like) const override {
    return make_uploaded_textures(context, like);
  }
};

}  // namespace framelane::render::vulkan
