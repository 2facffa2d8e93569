#pragma once

#include "render/vulkan/video_backend.h"

namespace framelane::render::vulkan {

/// What a ring slot holds: a texture for each plane of one frame, and a way of filling them.
class FrameTextures {
 public:
  virtual ~FrameTextures() = default;

  Size size() const { return planes_.front().shape.size; }
  const ImageBindings& bindings() const { return bindings_; }

  /// The frame has this size and layout, and no batch in flight uses the textures.
  virtual void fill(const VideoFrame& frame, Batch& batch) = 0;
  /// These two surround every draw.
  virtual void acquire(VkCommandBuffer) const {}
  virtual void release(VkCommandBuffer) const {}

 protected:
  FrameTextures(const BackendContext& context, const VideoFrame& like, VkImageLayout layout);

  std::vector<Image> planes_;

 private:
  ImageBindings bindings_;
};

/// Filled from host memory, through an upload buffer that stays mapped.
std::unique_ptr<FrameTextures> make_uploaded_textures(const BackendContext& context,
                                                      const VideoFrame& like);

/// CudaImage::store or CudaImage::copy.
using CudaWrite = void (CudaImage::*)(const FramePlane& from, void* stream);

/// Shared with CUDA, which fills them with `write`. Uses the queue, so no batch may be open.
std::unique_ptr<FrameTextures> make_shared_textures(const BackendContext& context,
                                                    const VideoFrame& like, CudaWrite write);

}  // namespace framelane::render::vulkan
