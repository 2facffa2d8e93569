#pragma once

#include "render/d3d12/device.h"
#include "render/video_renderer.h"

namespace framelane::render::d3d12 {

class Readback {
 public:
  /// Gives the pixels of an RGBA image in the state COMMON, once all that is queued is done.
  Screenshot read(Device& device, ID3D12Resource& image, Size size);

 private:
  ComPtr<ID3D12Resource> buffer_;
};

}  // namespace framelane::render::d3d12
