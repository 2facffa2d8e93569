#include "render/vulkan/texture_backend.h"

namespace framelane::render::vulkan {

TextureBackend::TextureBackend(const BackendContext& context, std::span<const uint32_t> spirv)
    : context_(context), pipeline_(context.shaders.make_pipeline(spirv)) {}

Batch TextureBackend::load(const VideoFrame& frame) {
  auto& textures = ring_.advance([&](uint64_t value) { context_.queue.wait(value); });
  if (!textures || textures->size() != frame.size) {
    textures.reset();
    textures = make_textures(context_, frame);
  }
  Batch batch = context_.queue.begin();
  textures->fill(frame, batch);
  ring_.hold_until(batch.fence_value);
  return batch;
}

void TextureBackend::draw(const Batch& batch, const Canvas& canvas,
                          const ShaderConstants& constants) {
  const FrameTextures& textures = *ring_.current();
  textures.acquire(batch.commands);
  canvas.draw(batch.commands, pipeline_.get(), textures.bindings(), constants);
  textures.release(batch.commands);
  ring_.hold_until(batch.fence_value);
}

}  // namespace framelane::render::vulkan
