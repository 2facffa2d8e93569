#include "modules/display/screen.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "framelane/transfer.h"
#include "modules/display/frame_view.h"

namespace framelane::display {
namespace {

constexpr render::Size kEmptySize{640, 360};
constexpr int kShortestWindowSide = 128;
/// More than a renderer keeps in flight, so by then it has made all that a new format needs.
constexpr int kSettlingFrames = 8;

std::optional<int> optional_integer(const Properties& properties, const char* name) {
  if (!properties.has(name)) return std::nullopt;
  return static_cast<int>(properties.integer(name));
}

render::Size scaled(render::Size size, double factor) {
  const auto side = [factor](int length) {
    return static_cast<int>(std::clamp<double>(std::round(length * factor), 1, kLongestSide));
  };
  return {side(size.width), side(size.height)};
}

/// For a failure of the renderer that no later frame could escape.
template <class Call>
auto or_abort(const Call& call) {
  try {
    return call();
  } catch (const render::RenderError& error) {
    throw FatalError("E833", fmt::format("drawing failed: {}", error.what()),
                     "Try a smaller width and height, or another Vulkan driver.");
  }
}

/// A window can vanish at any time, which is no failure of the renderer.
template <class Call>
void present(const Window* window, const Call& call) {
  try {
    or_abort(call);
  } catch (const FatalError&) {
    if (window == nullptr || !window->is_gone()) throw;
  }
}

}  // namespace

Screen::Screen(const StepSetup& setup, CaptureGuard guard)
    : asked_{optional_integer(setup.properties, "width").value_or(0),
             optional_integer(setup.properties, "height").value_or(0)},
      guard_(std::move(guard)) {
  const Properties& properties = setup.properties;
  if (!properties.flag("offscreen")) {
    window_ = std::make_unique<Window>(WindowOptions{.x = optional_integer(properties, "x"),
                                                     .y = optional_integer(properties, "y"),
                                                     .on_top = properties.flag("on_top"),
                                                     .fullscreen = properties.flag("fullscreen")});
  }
  target_ = window_ ? window_->size_in_pixels() : size_for(kEmptySize);
  try {
    render::VulkanOptions options{.target = target_,
                                  .with_cuda = setup.device != nullptr,
                                  .vsync = !properties.has("sync") || properties.flag("sync")};
    if (window_) options.window = window_->for_vulkan();
    renderer_ = render::make_vulkan_renderer(options);
  } catch (const render::RenderError& error) {
    throw Error("E831", fmt::format("cannot draw with Vulkan: {}", error.what()),
                "docs/renderer.md says what is needed.");
  }
}

Screen::~Screen() {
  const auto pause = pause_captures();
  renderer_.reset();
}

render::Size Screen::size_for(render::Size picture) const {
  if (asked_.width > 0 && asked_.height > 0) return asked_;
  if (asked_.width > 0) return scaled(picture, 1.0 * asked_.width / picture.width);
  if (asked_.height > 0) return scaled(picture, 1.0 * asked_.height / picture.height);
  const render::Size room = window_ ? Window::room() : render::Size{kLongestSide, kLongestSide};
  // A window the size of an icon could be neither found nor closed.
  const int longer_side = std::max(picture.width, picture.height);
  const int wanted = window_ ? (kShortestWindowSide + longer_side - 1) / longer_side : 1;
  return scaled(picture, std::min({1.0 * wanted, 1.0 * room.width / picture.width,
                                   1.0 * room.height / picture.height}));
}

bool Screen::resize(render::Size target) {
  if (std::exchange(target_, target) == target) return false;
  or_abort([&] { renderer_->resize(target); });
  return true;
}

void Screen::open_empty() {
  window_->open(size_for(kEmptySize));
  refresh();
}

void Screen::draw(const Frame& frame, StepContext& context) {
  render::VideoFrame view = view_of(*frame);
  if (std::max(view.size.width, view.size.height) > kLongestSide) {
    throw Error("E832",
                fmt::format("the picture is {}x{}, but no side may be longer than {}",
                            view.size.width, view.size.height, kLongestSide),
                "Put a Resize before the display.");
  }
  if (!window_) {
    resize(size_for(natural_size(view)));
  } else if (!latest_format_) {
    window_->open(size_for(natural_size(view)));
    resize(window_->size_in_pixels());
  }

  Frame on_host;
  if (view.memory == render::Memory::Cuda) {
    context.retain(frame);
    view.cuda_stream = context.stream().native();
    if (!renderer_->supports(view.layout, view.memory)) {
      on_host = downloaded(frame, context);
      view = view_of(*on_host);
    }
  }
  const ImageFormat format = frame->payload.image().format;
  if (std::exchange(latest_format_, format) != format) frames_of_format_ = 0;
  const bool is_settling = frames_of_format_ < kSettlingFrames;
  frames_of_format_ += is_settling ? 1 : 0;
  const auto pause = is_settling ? pause_captures() : nullptr;
  present(window(), [&] { renderer_->render(view); });

  context.count_named("shown", 1);
  context.count_named(renderer_->statistics().backend, 1);
  context.count_named("drawn on " + renderer_->device_name(), 1);
  if (view.memory == render::Memory::Host) context.count_named("uploaded_by_vulkan", 1);
}

Frame Screen::downloaded(const Frame& frame, StepContext& context) {
  if (!std::exchange(has_warned_of_download_, true)) {
    context.report({.severity = Severity::Warning,
                    .code = "W834",
                    .message = fmt::format("Vulkan draws on {}, which cannot share memory with "
                                           "CUDA, so each picture is copied through the host",
                                           renderer_->device_name()),
                    .fix = "Install NVIDIA's Vulkan driver, and use a screen of that GPU."});
  }
  Payload copy = copy_payload(frame->payload, MemoryType::HostPinned, context);
  context.count(Counter::Syncs, 1);
  context.stream().record()->wait();
  return with_payload(frame, std::move(copy));
}

void Screen::refresh() {
  if (!window_->is_open()) return;
  const bool is_damaged = window_->take_damage();
  if (resize(window_->size_in_pixels()) || is_damaged)
    present(window(), [&] { renderer_->redraw(); });
}

render::Screenshot Screen::screenshot() {
  return or_abort([&] { return renderer_->screenshot(); });
}

void Screen::wait_until_idle() {
  or_abort([&] { renderer_->wait_until_idle(); });
}

}  // namespace framelane::display
