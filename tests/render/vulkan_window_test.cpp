// The pixel suite on a swap chain. What it compares is read back from the X server.
#include <chrono>

#include "validated_renderer.h"

// After GoogleTest, which uses names that Xlib defines as macros.
#define VK_USE_PLATFORM_XLIB_KHR
#include <X11/Xutil.h>
#include <vulkan/vulkan.h>

namespace framelane::render::test {
namespace {

class XWindow {
 public:
  explicit XWindow(Size size) : display_(XOpenDisplay(nullptr)) {
    if (display_ == nullptr) throw Unavailable("there is no X display; run this with xvfb-run");
    window_ = XCreateSimpleWindow(display_, XDefaultRootWindow(display_), 0, 0, size.width,
                                  size.height, 0, 0, 0);
    XMapWindow(display_, window_);
    XSync(display_, False);
  }
  XWindow(const XWindow&) = delete;
  ~XWindow() { XCloseDisplay(display_); }

  VulkanWindow for_vulkan() const {
    return {{VK_KHR_SURFACE_EXTENSION_NAME, VK_KHR_XLIB_SURFACE_EXTENSION_NAME},
            [this](void* instance) {
              const VkXlibSurfaceCreateInfoKHR info{
                  .sType = VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR,
                  .dpy = display_,
                  .window = window_};
              VkSurfaceKHR surface = nullptr;
              vkCreateXlibSurfaceKHR(static_cast<VkInstance>(instance), &info, nullptr, &surface);
              return reinterpret_cast<uint64_t>(surface);
            }};
  }

  void resize(Size size) {
    XResizeWindow(display_, window_, size.width, size.height);
    XSync(display_, False);
  }

  /// Presenting is asynchronous, so this gives the window a while to show what is expected.
  Screenshot pixels(const Screenshot& expected) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    Screenshot shot;
    do {
      shot = grab(expected.size);
    } while (!difference(shot, expected).empty() && std::chrono::steady_clock::now() < deadline);
    return shot;
  }

 private:
  Screenshot grab(Size size) const {
    XImage* image = XGetImage(display_, window_, 0, 0, size.width, size.height, AllPlanes, ZPixmap);
    Screenshot shot = black_screenshot(size);
    for (int index = 0; index < size.width * size.height; ++index) {
      const auto pixel = XGetPixel(image, index % size.width, index / size.width);
      for (int channel = 0; channel < 3; ++channel) {
        shot.rgba[4 * index + channel] = pixel >> (16 - 8 * channel) & 255;
      }
    }
    XDestroyImage(image);
    return shot;
  }

  Display* display_;
  Window window_ = 0;
};

/// Stands in front of the renderer, to take screenshots from the window.
class WindowRig : public Rig, public IVideoRenderer {
 public:
  explicit WindowRig(Size target, bool vsync = true)
      : window(target),
        inner_(make_validated_renderer(
            {.target = target, .window = window.for_vulkan(), .vsync = vsync})) {}

  IVideoRenderer& renderer() override { return *this; }

  void resize(Size target) override {
    inner_->resize(target);
    if (target.width > 0 && target.height > 0) window.resize(target);
  }

  Screenshot screenshot() override {
    const Screenshot drawn = inner_->screenshot();
    return drawn.rgba.empty() ? drawn : window.pixels(drawn);
  }

  std::string device_name() const override { return inner_->device_name(); }
  bool supports(PixelLayout layout, Memory memory) const override {
    return inner_->supports(layout, memory);
  }
  void render(const VideoFrame& frame) override { inner_->render(frame); }
  void redraw() override { inner_->redraw(); }
  void wait_until_idle() override { inner_->wait_until_idle(); }
  RenderStatistics statistics() const override { return inner_->statistics(); }

  XWindow window;

 private:
  std::unique_ptr<IVideoRenderer> inner_;
};

std::unique_ptr<Rig> make_rig(Size target) { return std::make_unique<WindowRig>(target); }

INSTANTIATE_TEST_SUITE_P(VulkanWindow, PixelSuite, every_layout(make_rig), layout_name);

TEST(VulkanWindow, FillsAWindowThatWasResizedBehindItsBack) {
  std::unique_ptr<WindowRig> rig;
  try {
    rig = std::make_unique<WindowRig>(Size{40, 30}, false);
  } catch (const Unavailable& reason) {
    GTEST_SKIP() << reason.what();
  }
  Picture picture(PixelLayout::Rgba, {4, 3});
  picture.fill({200, 100, 50, 255});
  rig->render(picture.frame);
  for (const Size size : {Size{120, 90}, {20, 15}, {80, 60}}) {
    rig->window.resize(size);
    rig->render(picture.frame);
    const Screenshot expected = draw_reference(picture.frame, size);
    EXPECT_EQ(difference(rig->window.pixels(expected), expected), "");
  }
}

}  // namespace
}  // namespace framelane::render::test
