#include "render/d3d12/target.h"

#include <algorithm>

namespace framelane::render::d3d12 {
namespace {

class OffscreenTarget final : public ITarget {
 public:
  OffscreenTarget(Device& device, Size size) : device_(device) { resize(size); }

  ComPtr<ID3D12Resource> image() override { return image_; }
  void resize(Size size) override {
    image_ = device_.make_texture(size, kTargetFormat, D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET);
  }
  void present() override {}

 private:
  Device& device_;
  ComPtr<ID3D12Resource> image_;
};

class WindowTarget final : public ITarget {
 public:
  WindowTarget(Device& device, Size size, HWND window, bool vsync) : vsync_(vsync) {
    if (!IsWindow(window)) throw RenderError("the window's handle is not that of an open window");
    const DXGI_SWAP_CHAIN_DESC1 description{.Width = static_cast<UINT>(size.width),
                                            .Height = static_cast<UINT>(size.height),
                                            .Format = kTargetFormat,
                                            .SampleDesc = {.Count = 1},
                                            .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                            .BufferCount = kBuffers,
                                            .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD};
    ComPtr<IDXGISwapChain1> chain;
    check(device.factory().CreateSwapChainForHwnd(&device.queue(), window, &description, nullptr,
                                                  nullptr, chain.GetAddressOf()),
          "make a swap chain");
    check(chain.As(&chain_), "make a swap chain");
    // The window's owner decides when it fills the screen.
    device.factory().MakeWindowAssociation(window, DXGI_MWA_NO_ALT_ENTER);
  }

  ComPtr<ID3D12Resource> image() override {
    ComPtr<ID3D12Resource> buffer;
    check(chain_->GetBuffer(chain_->GetCurrentBackBufferIndex(), IID_PPV_ARGS(&buffer)),
          "get a back buffer");
    return buffer;
  }

  void resize(Size size) override {
    check(chain_->ResizeBuffers(kBuffers, size.width, size.height, kTargetFormat, 0),
          "resize the swap chain");
  }

  void present() override { check(chain_->Present(vsync_ ? 1 : 0, 0), "present a frame"); }

 private:
  static constexpr UINT kBuffers = 3;

  ComPtr<IDXGISwapChain3> chain_;
  bool vsync_;
};

}  // namespace

std::unique_ptr<ITarget> make_target(Device& device, const D3D12Options& options) {
  const Size size{std::max(1, options.target.width), std::max(1, options.target.height)};
  if (options.window == nullptr) return std::make_unique<OffscreenTarget>(device, size);
  return std::make_unique<WindowTarget>(device, size, static_cast<HWND>(options.window),
                                        options.vsync);
}

}  // namespace framelane::render::d3d12
