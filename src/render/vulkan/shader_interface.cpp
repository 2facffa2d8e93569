#include "render/vulkan/shader_interface.h"

namespace framelane::render::vulkan {
namespace {

constexpr uint32_t kMaxPlanes = std::tuple_size_v<decltype(VideoFrame::planes)>;
/// As in shaders/draw.glsl.
constexpr Size kWorkGroup{16, 8};

Owned<VkDescriptorSetLayout> make_set_layout(VkDevice device, VkDescriptorType type,
                                             uint32_t count) {
  std::vector<VkDescriptorSetLayoutBinding> bindings(count);
  for (uint32_t index = 0; index < count; ++index) {
    bindings[index] = {index, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
  }
  const VkDescriptorSetLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = count,
      .pBindings = bindings.data()};
  return FRAMELANE_VK_CREATE(DescriptorSetLayout, device, info);
}

}  // namespace

ShaderInterface::ShaderInterface(const Device& device)
    : device_(device.get()),
      planes_layout_(
          make_set_layout(device_, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kMaxPlanes)),
      canvas_layout_(make_set_layout(device_, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1)) {
  const VkSamplerCreateInfo sampler{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                    .magFilter = VK_FILTER_LINEAR,
                                    .minFilter = VK_FILTER_LINEAR,
                                    .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                    .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                    .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
  sampler_ = FRAMELANE_VK_CREATE(Sampler, device_, sampler);

  const VkDescriptorSetLayout sets[] = {planes_layout_.get(), canvas_layout_.get()};
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(ShaderConstants)};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = std::size(sets),
                                          .pSetLayouts = sets,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &constants};
  pipeline_layout_ = FRAMELANE_VK_CREATE(PipelineLayout, device_, layout);
}

Owned<VkPipeline> ShaderInterface::make_pipeline(std::span<const uint32_t> spirv) const {
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = spirv.size_bytes(),
                                      .pCode = spirv.data()};
  const Owned<VkShaderModule> shader = FRAMELANE_VK_CREATE(ShaderModule, device_, code);
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader.get(),
                .pName = "main"},
      .layout = pipeline_layout_.get()};
  VkPipeline pipeline = nullptr;
  check(vkCreateComputePipelines(device_, nullptr, 1, &info, nullptr, &pipeline),
        "vkCreateComputePipelines");
  return own(device_, pipeline, vkDestroyPipeline);
}

ImageBindings ShaderInterface::bind_planes(std::span<const Image> planes,
                                           VkImageLayout layout) const {
  return bind(planes_layout_.get(), VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kMaxPlanes, planes,
              layout);
}

ImageBindings ShaderInterface::bind_canvas(const Image& canvas) const {
  return bind(canvas_layout_.get(), VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, {&canvas, 1},
              VK_IMAGE_LAYOUT_GENERAL);
}

ImageBindings ShaderInterface::bind(VkDescriptorSetLayout set_layout, VkDescriptorType type,
                                    uint32_t count, std::span<const Image> images,
                                    VkImageLayout layout) const {
  const VkDescriptorPoolSize room{type, count};
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = 1,
                                        .poolSizeCount = 1,
                                        .pPoolSizes = &room};
  ImageBindings bindings{FRAMELANE_VK_CREATE(DescriptorPool, device_, pool)};
  const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = bindings.pool.get(),
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &set_layout};
  check(vkAllocateDescriptorSets(device_, &set, &bindings.set), "vkAllocateDescriptorSets");
  // Lavapipe reads every binding, also those that the shader does not use.
  for (uint32_t index = 0; index < count; ++index) {
    const VkDescriptorImageInfo image{sampler_.get(), images[index % images.size()].view.get(),
                                      layout};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = bindings.set,
                                     .dstBinding = index,
                                     .descriptorCount = 1,
                                     .descriptorType = type,
                                     .pImageInfo = &image};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }
  return bindings;
}

void ShaderInterface::dispatch(VkCommandBuffer commands, VkPipeline pipeline,
                               const ImageBindings& planes, const ImageBindings& canvas,
                               const ShaderConstants& constants, Size target) const {
  const VkDescriptorSet sets[] = {planes.set, canvas.set};
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_layout_.get(), 0,
                          std::size(sets), sets, 0, nullptr);
  vkCmdPushConstants(commands, pipeline_layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                     sizeof constants, &constants);
  vkCmdDispatch(commands, (target.width + kWorkGroup.width - 1) / kWorkGroup.width,
                (target.height + kWorkGroup.height - 1) / kWorkGroup.height, 1);
}

}  // namespace framelane::render::vulkan
