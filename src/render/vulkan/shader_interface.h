#pragma once

#include <span>

#include "render/shader_constants.h"
#include "render/vulkan/resources.h"

namespace framelane::render::vulkan {

struct ImageBindings {
  Owned<VkDescriptorPool> pool;
  VkDescriptorSet set = nullptr;
};

/// The host's side of shaders/draw.glsl: the planes, the canvas and the constants.
class ShaderInterface {
 public:
  explicit ShaderInterface(const Device& device);

  Owned<VkPipeline> make_pipeline(std::span<const uint32_t> spirv) const;
  ImageBindings bind_planes(std::span<const Image> planes, VkImageLayout layout) const;
  ImageBindings bind_canvas(const Image& canvas) const;

  void dispatch(VkCommandBuffer commands, VkPipeline pipeline, const ImageBindings& planes,
                const ImageBindings& canvas, const ShaderConstants& constants, Size target) const;

 private:
  ImageBindings bind(VkDescriptorSetLayout set_layout, VkDescriptorType type, uint32_t count,
                     std::span<const Image> images, VkImageLayout layout) const;

  VkDevice device_;
  Owned<VkSampler> sampler_;
  Owned<VkDescriptorSetLayout> planes_layout_;
  Owned<VkDescriptorSetLayout> canvas_layout_;
  Owned<VkPipelineLayout> pipeline_layout_;
};

}  // namespace framelane::render::vulkan
