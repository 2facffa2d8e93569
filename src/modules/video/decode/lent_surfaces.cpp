#include "modules/video/decode/lent_surfaces.h"

#include <utility>

namespace framelane::video {

Payload LentSurfaces::lend(Payload surface, StepContext& context) {
  const auto owner = std::make_shared<Payload>(surface);
  context.retain(owner);
  lent_.push_back(owner);
  const Buffer& buffer = *owner->buffer;
  const Buffer::Description view{
      .memory = buffer.memory(), .data = buffer.data(), .size = buffer.size(), .read_only = true};
  surface.buffer = std::make_shared<Buffer>(view, nullptr);
  return surface;
}

void LentSurfaces::take_back(StepContext& context) {
  if (lent_.empty()) return;
  context.count(Counter::Syncs, 1);
  context.stream().record()->wait();
  for (const auto& surface : std::exchange(lent_, {})) surface.lock()->buffer.reset();
}

}  // namespace framelane::video
