#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "framelane/schema.h"
#include "modules/display/window.h"

namespace framelane::display {

/// What every desktop Vulkan driver allows an image.
inline constexpr int kLongestSide = 16384;

/// While its result lives, no CUDA graph is captured. Sharing and freeing images may wait for the
/// whole device.
using CaptureGuard = std::function<std::shared_ptr<void>()>;

/// A renderer with its target, which is a window or an offscreen image. Failures throw Error.
class Screen {
 public:
  Screen(const StepSetup& setup, CaptureGuard guard);
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  /// Null when offscreen.
  Window* window() { return window_.get(); }
  /// Shows the window, in black, when no picture has come to give it a size.
  void open_empty();
  void draw(const Frame& frame, StepContext& context);
  /// Follows the window's size, and repairs it.
  void refresh();
  render::Screenshot screenshot();
  void wait_until_idle();

 private:
  render::Size size_for(render::Size picture) const;
  bool resize(render::Size target);
  Frame downloaded(const Frame& frame, StepContext& context);
  std::shared_ptr<void> pause_captures() const { return guard_ ? guard_() : nullptr; }

  const render::Size asked_;  // A side is zero unless it was given.
  const CaptureGuard guard_;
  std::unique_ptr<Window> window_;
  std::unique_ptr<render::IVideoRenderer> renderer_;  // Goes before its window.
  render::Size target_;
  std::optional<ImageFormat> latest_format_;
  int frames_of_format_ = 0;
  bool has_warned_of_download_ = false;
};

}  // namespace framelane::display
