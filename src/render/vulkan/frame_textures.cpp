#include "render/vulkan/frame_textures.h"

namespace framelane::render::vulkan {
namespace {

class UploadedTextures final : public FrameTextures {
 public:
  UploadedTextures(const BackendContext& context, const VideoFrame& like)
      : FrameTextures(context, like, kSampled.layout),
        context_(context),
        layout_(like.layout, like.size, kAlignment, kAlignment),
        buffer_(context.device, layout_.bytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT) {}

  void fill(const VideoFrame& frame, Batch& batch) override {
    context_.copier.copy(frame, layout_, buffer_.data);
    for (const Image& image : planes_) barrier(batch.commands, image.get(), kUnused, kCopiedTo);
    for (int index = 0; index < layout_.count; ++index) {
      const UploadPlane& plane = layout_.planes[index];
      const VkBufferImageCopy rows{
          .bufferOffset = plane.offset,
          .bufferRowLength = static_cast<uint32_t>(plane.pitch / plane.shape.channels),
          .imageSubresource = kOnlyLayer,
          .imageExtent = extent(plane.shape.size)};
      vkCmdCopyBufferToImage(batch.commands, buffer_.buffer.get(), planes_[index].get(),
                             kCopiedTo.layout, 1, &rows);
    }
    for (const Image& image : planes_) barrier(batch.commands, image.get(), kCopiedTo, kSampled);
    ++context_.statistics.uploads;
    context_.statistics.upload_bytes += layout_.pixel_bytes;
  }

 private:
  /// Whole cache lines, and whole PCIe reads.
  static constexpr size_t kAlignment = 128;
  static constexpr ImageUse kSampled{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                     VK_ACCESS_SHADER_READ_BIT,
                                     VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};

  BackendContext context_;
  UploadLayout layout_;
  MappedBuffer buffer_;
};

/// Between draws the images belong to the external queue family, in the general layout. Vulkan
/// waits for CUDA on a semaphore. CUDA need not wait for Vulkan, as the ring has done so on the
/// host.
class SharedTextures final : public FrameTextures {
 public:
  SharedTextures(const BackendContext& context, const VideoFrame& like, CudaWrite write)
      : FrameTextures(context, like, kExternal.layout),
        sampled_{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT, kExternal.layout,
                 context.device.queue_family()},
        write_(write),
        written_(context.device.make_semaphore(true)) {
    const Device& device = context.device;
    cuda_written_ = device.cuda()->import_semaphore(device.export_fd(written_.get()));
    for (const Image& image : planes_) {
      cuda_planes_.push_back(device.cuda()->import_image(device.export_fd(image.memory.get()),
                                                         image.memory_bytes, image.shape));
    }
    // Leaving the undefined layout may wipe an image, so it must be over before CUDA writes.
    const Batch batch = context.queue.begin();
    for (const Image& image : planes_) {
      barrier(batch.commands, image.get(), kUnused,
              {sampled_.stages, sampled_.access, sampled_.layout});
    }
    release(batch.commands);
    context.queue.submit(batch);
    context.queue.wait(batch.fence_value);
  }

  void fill(const VideoFrame& frame, Batch& batch) override {
    for (size_t index = 0; index < cuda_planes_.size(); ++index) {
      std::invoke(write_, *cuda_planes_[index], frame.planes[index], frame.cuda_stream);
    }
    cuda_written_->signal(frame.cuda_stream);
    batch.wait = written_.get();
  }

  void acquire(VkCommandBuffer commands) const override {
    for (const Image& image : planes_) barrier(commands, image.get(), kExternal, sampled_);
  }

  void release(VkCommandBuffer commands) const override {
    for (const Image& image : planes_) barrier(commands, image.get(), sampled_, kExternal);
  }

 private:
  static constexpr ImageUse kExternal{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                                      VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL};

  ImageUse sampled_;
  CudaWrite write_;
  Owned<VkSemaphore> written_;
  std::unique_ptr<CudaSemaphore> cuda_written_;
  std::vector<std::unique_ptr<CudaImage>> cuda_planes_;
};

}  // namespace

FrameTextures::FrameTextures(const BackendContext& context, const VideoFrame& like,
                             VkImageLayout layout) {
  for (int plane = 0; plane < plane_count(like.layout); ++plane) {
    planes_.emplace_back(context.device, plane_shape(like.layout, like.size, plane),
                         VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                         like.memory == Memory::Cuda);
  }
  bindings_ = context.shaders.bind_planes(planes_, layout);
}

std::unique_ptr<FrameTextures> make_uploaded_textures(const BackendContext& context,
                                                      const VideoFrame& like) {
  return std::make_unique<UploadedTextures>(context, like);
}

std::unique_ptr<FrameTextures> make_shared_textures(const BackendContext& context,
                                                    const VideoFrame& like, CudaWrite write) {
  return std::make_unique<SharedTextures>(context, like, write);
}

}  // namespace framelane::render::vulkan
