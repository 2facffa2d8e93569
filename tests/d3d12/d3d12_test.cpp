// The pixel suite on Direct3D 12, offscreen and through a swap chain.

#include <windows.h>

#include <chrono>

#include "pixel_suite.h"
#include "render/d3d12/d3d12_options.h"
#include "render/frame_shape.h"

namespace framelane::render::test {
namespace {

class OffscreenRig final : public Rig {
 public:
  explicit OffscreenRig(Size target) : renderer_(make_d3d12_renderer({.target = target})) {}

  IVideoRenderer& renderer() override { return *renderer_; }

 private:
  std::unique_ptr<IVideoRenderer> renderer_;
};

/// Has no border, and lies at the top left of the screen.
class BareWindow {
 public:
  explicit BareWindow(Size size) {
    SetProcessDPIAware();
    const WNDCLASSW window_class{.lpfnWndProc = DefWindowProcW,
                                 .hbrBackground = static_cast<HBRUSH>(GetStockObject(BLACK_BRUSH)),
                                 .lpszClassName = L"BareWindow"};
    RegisterClassW(&window_class);
    handle_ = CreateWindowExW(WS_EX_TOPMOST, window_class.lpszClassName, L"", WS_POPUP, 0, 0,
                              size.width, size.height, nullptr, nullptr, nullptr, nullptr);
    if (handle_ == nullptr) throw std::runtime_error("no window can be opened");
    resize(size);
  }
  ~BareWindow() { DestroyWindow(handle_); }

  HWND handle() const { return handle_; }

  void resize(Size size) {
    // Under Wine an active window takes 2 s to close, waiting for a window manager.
    SetWindowPos(handle_, HWND_TOPMOST, 0, 0, size.width, size.height,
                 SWP_NOACTIVATE | SWP_SHOWWINDOW);
    handle_messages();
  }

 private:
  static void handle_messages() {
    for (MSG message; PeekMessageW(&message, nullptr, 0, 0, PM_REMOVE);) DispatchMessageW(&message);
  }

  HWND handle_ = nullptr;
};

Screenshot top_left_of_screen(Size size) {
  const BITMAPINFO format{.bmiHeader = {.biSize = sizeof(BITMAPINFOHEADER),
                                        .biWidth = size.width,
                                        .biHeight = -size.height,
                                        .biPlanes = 1,
                                        .biBitCount = 32}};
  HDC screen = GetDC(nullptr);
  HDC copy = CreateCompatibleDC(screen);
  void* pixels = nullptr;
  HBITMAP bitmap = CreateDIBSection(screen, &format, DIB_RGB_COLORS, &pixels, nullptr, 0);
  SelectObject(copy, bitmap);
  BitBlt(copy, 0, 0, size.width, size.height, screen, 0, 0, SRCCOPY);
  GdiFlush();

  Screenshot shot = black_screenshot(size);
  const auto* bgra = static_cast<const uint8_t*>(pixels);
  for (size_t index = 0; index < shot.rgba.size(); index += 4) {
    for (size_t channel = 0; channel < 3; ++channel) {
      shot.rgba[index + channel] = bgra[index + 2 - channel];
    }
  }
  DeleteDC(copy);
  DeleteObject(bitmap);
  ReleaseDC(nullptr, screen);
  return shot;
}

/// Stands between the suite and the renderer, so that the suite judges what reached the screen.
class WindowRig final : public Rig, private IVideoRenderer {
 public:
  explicit WindowRig(Size target)
      : window_(target),
        real_(make_d3d12_renderer({.target = target, .window = window_.handle(), .vsync = false})) {
  }

  IVideoRenderer& renderer() override { return *this; }

  /// Serves both bases. The window keeps its size when it is minimised, or the size is refused.
  void resize(Size target) override {
    if (target.width > 0 && target.height > 0 && target.width <= kMaxSide) window_.resize(target);
    real_->resize(target);
  }

 private:
  Screenshot screenshot() override {
    Screenshot drawn = real_->screenshot();
    if (drawn.rgba.empty()) return drawn;
    // Nothing says when a presented frame is on the screen.
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    while (top_left_of_screen(drawn.size).rgba != drawn.rgba) {
      if (std::chrono::steady_clock::now() > give_up) {
        throw std::runtime_error("the screen does not show what was drawn: " +
                                 difference(top_left_of_screen(drawn.size), drawn));
      }
      Sleep(2);
    }
    return drawn;
  }

  std::string device_name() const override { return real_->device_name(); }
  bool supports(PixelLayout layout, Memory memory) const override {
    return real_->supports(layout, memory);
  }
  void render(const VideoFrame& frame) override { real_->render(frame); }
  void redraw() override { real_->redraw(); }
  void wait_until_idle() override { real_->wait_until_idle(); }
  RenderStatistics statistics() const override { return real_->statistics(); }

  BareWindow window_;
  std::unique_ptr<IVideoRenderer> real_;
};

template <class Kind>
std::unique_ptr<Rig> make_rig(Size target) {
  return std::make_unique<Kind>(target);
}

INSTANTIATE_TEST_SUITE_P(Offscreen, PixelSuite, every_layout(make_rig<OffscreenRig>), layout_name);
INSTANTIATE_TEST_SUITE_P(SwapChain, PixelSuite, every_layout(make_rig<WindowRig>), layout_name);

TEST(D3D12, TakesOnlyHostFramesWithoutACudaContext) {
  const auto renderer = make_d3d12_renderer({.target = {8, 8}, .with_cuda = true});
  Picture picture(PixelLayout::Nv12, {8, 8});
  renderer->render(picture.frame);
  EXPECT_FALSE(renderer->supports(PixelLayout::Nv12, Memory::Cuda));
  VideoFrame on_device = picture.frame;
  on_device.memory = Memory::Cuda;
  EXPECT_THROW(renderer->render(on_device), RenderError);
  EXPECT_EQ(difference(renderer->screenshot(), draw_reference(picture.frame, {8, 8})), "");
}

TEST(D3D12, StartsInAMinimisedWindow) {
  const BareWindow window({20, 10});
  const auto renderer = make_d3d12_renderer({.target = {0, 0}, .window = window.handle()});
  const Picture picture(PixelLayout::Yuv420p, {10, 10});
  renderer->render(picture.frame);
  renderer->resize({20, 10});
  renderer->redraw();
  EXPECT_EQ(difference(renderer->screenshot(), draw_reference(picture.frame, {20, 10})), "");
}

/// The sample of docs/direct3d.md.
TEST(D3D12, DrawsAsTheManualShows) {
  const BareWindow window({1280, 720});
  HWND hwnd = window.handle();
  const Picture picture(PixelLayout::Nv12, {16, 16});
  const VideoFrame& frame = picture.frame;

  auto renderer = framelane::render::make_d3d12_renderer({.target = {1280, 720}, .window = hwnd});
  renderer->render(frame);

  EXPECT_EQ(difference(renderer->screenshot(), draw_reference(frame, {1280, 720})), "");
}

TEST(D3D12, RefusesAClosedWindowAndABadSize) {
  HWND closed = BareWindow({8, 8}).handle();
  EXPECT_THROW(make_d3d12_renderer({.target = {8, 8}, .window = closed}), RenderError);
  EXPECT_THROW(make_d3d12_renderer({.target = {-1, 8}}), RenderError);
}

}  // namespace
}  // namespace framelane::render::test
