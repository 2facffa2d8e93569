// How a frame's planes get into textures.
#pragma once

#include <memory>
#include <vector>

#include "render/d3d12/device.h"
#include "render/video_renderer.h"

namespace framelane::render::d3d12 {

/// A texture for each plane. Between command lists they are in the state COMMON.
struct FrameTextures {
  /// Memory::Cuda makes them fit to be shared.
  FrameTextures(Device& device, const VideoFrame& frame);

  void transition(CommandList& list, D3D12_RESOURCE_STATES from, D3D12_RESOURCE_STATES to) const;

  Size size;
  std::vector<ComPtr<ID3D12Resource>> planes;
};

/// A ring of textures for frames of one layout, in one kind of memory.
class IFrameFeed {
 public:
  virtual ~IFrameFeed() = default;

  /// Starts the frame on its way to the oldest slot, once the device is done with that.
  virtual void load(const VideoFrame& frame) = 0;
  /// Records what is still to do before the latest frame can be sampled.
  virtual const FrameTextures& finish_loading(CommandList& list) = 0;
  /// The latest frame is in use until the device's fence has this value.
  virtual void hold_until(uint64_t fence_value) = 0;
};

}  // namespace framelane::render::d3d12
