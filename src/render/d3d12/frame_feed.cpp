#include "render/d3d12/frame_feed.h"

namespace framelane::render::d3d12 {

FrameTextures::FrameTextures(Device& device, const VideoFrame& frame) : size(frame.size) {
  const bool shared = frame.memory == Memory::Cuda;
  const D3D12_RESOURCE_FLAGS usage = shared ? D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS |
                                                  D3D12_RESOURCE_FLAG_ALLOW_SIMULTANEOUS_ACCESS
                                            : D3D12_RESOURCE_FLAG_NONE;
  for (int index = 0; index < plane_count(frame.layout); ++index) {
    const PlaneShape shape = plane_shape(frame.layout, size, index);
    planes.push_back(device.make_texture(shape.size, texture_format(shape), usage,
                                         shared ? D3D12_HEAP_FLAG_SHARED : D3D12_HEAP_FLAG_NONE));
  }
}

void FrameTextures::transition(CommandList& list, D3D12_RESOURCE_STATES from,
                               D3D12_RESOURCE_STATES to) const {
  for (const auto& plane : planes) d3d12::transition(list, *plane.Get(), from, to);
}

}  // namespace framelane::render::d3d12
