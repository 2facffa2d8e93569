#pragma once

#include <memory>

#include "render/d3d12/d3d12_options.h"
#include "render/d3d12/device.h"

namespace framelane::render::d3d12 {

inline constexpr DXGI_FORMAT kTargetFormat = DXGI_FORMAT_R8G8B8A8_UNORM;

/// What is drawn on: a window's swap chain, or an offscreen image.
class ITarget {
 public:
  virtual ~ITarget() = default;

  /// The image to draw on next. Between command lists it is in the state COMMON.
  virtual ComPtr<ID3D12Resource> image() = 0;
  /// The size is not empty, the device is idle, and nobody holds an image.
  virtual void resize(Size size) = 0;
  virtual void present() = 0;
};

std::unique_ptr<ITarget> make_target(Device& device, const D3D12Options& options);

}  // namespace framelane::render::d3d12
