#include "render/d3d12/host_feed.h"

#include <utility>

namespace framelane::render::d3d12 {
namespace {

struct Slot {
  Slot(Device& device, const VideoFrame& frame)
      : layout(buffer_layout(frame.layout, frame.size)),
        textures(device, frame),
        buffer(device.make_buffer(layout.bytes, D3D12_HEAP_TYPE_UPLOAD)) {
    const D3D12_RANGE nothing_is_read{};
    check(buffer->Map(0, &nothing_is_read, &mapped), "map an upload buffer");
  }

  UploadLayout layout;
  FrameTextures textures;
  ComPtr<ID3D12Resource> buffer;
  void* mapped = nullptr;
};

class HostFeed final : public IFrameFeed {
 public:
  HostFeed(Device& device, PlaneCopier& copier, RenderStatistics& statistics)
      : device_(device), copier_(copier), statistics_(statistics) {}

  void load(const VideoFrame& frame) override {
    std::optional<Slot>& slot = ring_.advance([this](uint64_t value) { device_.wait(value); });
    if (!slot || slot->textures.size != frame.size) slot.emplace(device_, frame);
    copier_.copy(frame, slot->layout, static_cast<uint8_t*>(slot->mapped));
    textures_are_stale_ = true;
    ++statistics_.uploads;
    statistics_.upload_bytes += slot->layout.pixel_bytes;
  }

  const FrameTextures& finish_loading(CommandList& list) override {
    const Slot& slot = *ring_.current();
    if (!std::exchange(textures_are_stale_, false)) return slot.textures;
    slot.textures.transition(list, D3D12_RESOURCE_STATE_COMMON, D3D12_RESOURCE_STATE_COPY_DEST);
    for (int index = 0; index < slot.layout.count; ++index) {
      const auto from = in_buffer(*slot.buffer.Get(), slot.layout.planes[index]);
      const auto to = in_texture(*slot.textures.planes[index].Get());
      list.CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
    }
    slot.textures.transition(list, D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_COMMON);
    return slot.textures;
  }

  void hold_until(uint64_t fence_value) override { ring_.hold_until(fence_value); }

 private:
  Device& device_;
  PlaneCopier& copier_;
  RenderStatistics& statistics_;
  UploadRing<std::optional<Slot>> ring_;
  bool textures_are_stale_ = false;
};

}  // namespace

std::unique_ptr<IFrameFeed> make_host_feed(Device& device, PlaneCopier& copier,
                                           RenderStatistics& statistics) {
  return std::make_unique<HostFeed>(device, copier, statistics);
}

}  // namespace framelane::render::d3d12
