#pragma once

#include "render/vulkan/frame_textures.h"

namespace framelane::render::vulkan {

/// A backend that is a ring of textures and a shader that samples them.
class TextureBackend : public IVideoBackend {
 public:
  Batch load(const VideoFrame& frame) final;
  void draw(const Batch& batch, const Canvas& canvas, const ShaderConstants& constants) final;

 protected:
  TextureBackend(const BackendContext& context, std::span<const uint32_t> spirv);

  /// Called when a slot is first used, and when the size of the frames changes.
  virtual std::unique_ptr<FrameTextures> make_textures(const BackendContext& context,
                                                       const VideoFrame& like) const = 0;

 private:
  BackendContext context_;
  Owned<VkPipeline> pipeline_;
  UploadRing<std::unique_ptr<FrameTextures>> ring_;
};

}  // namespace framelane::render::vulkan
