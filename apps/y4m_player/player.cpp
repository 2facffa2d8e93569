#include "player.h"

#include <utility>

#include "render/d3d12/d3d12_options.h"

namespace framelane::y4m {
namespace {

/// A stream that cannot even be read at its own rate still shows a frame this often.
constexpr std::chrono::milliseconds kLongestCatchUp(100);

}  // namespace

Player::Player(Reader& reader, PlayerOptions options)
    : reader_(reader),
      options_(std::move(options)),
      window_(reader.header().format.size.width * reader.header().format.pixel_aspect,
              reader.header().format.size.height),
      renderer_(
          render::make_d3d12_renderer({.target = window_.size(), .window = window_.handle()})),
      period_(1 / reader.header().frames_per_second) {}

void Player::run() {
  // The first frame compiles the shaders, so the clock starts after it.
  renderer_->render(read_frame());
  set_paused(options_.paused);
  window_.run({.resized = [this](render::Size size) { renderer_->resize(size); },
               .uncovered = [this] { renderer_->redraw(); },
               .key_pressed = [this](WPARAM key, bool repeated) { press(key, repeated); },
               .tick = [this] { return tick(); }});
}

Window::Timeout Player::tick() {
  if (options_.paused) return std::nullopt;
  if (Clock::now() >= next_due_) {
    if (has_next_frame()) {
      renderer_->render(read_due_frame());
    } else {
      window_.close();
    }
  }
  return next_due_ - Clock::now();
}

void Player::press(WPARAM key, bool repeated) {
  if (key == VK_ESCAPE) window_.close();
  if (key == VK_SPACE && !repeated) set_paused(!options_.paused);
  if (key == VK_OEM_PERIOD) {
    if (has_next_frame()) renderer_->render(read_frame());
    set_paused(true);
  }
}

void Player::set_paused(bool paused) {
  options_.paused = paused;
  next_due_ = Clock::now() + period_;
  const std::wstring state = L" (paused at frame " + std::to_wstring(reader_.frames_read()) + L")";
  window_.set_title(paused ? options_.title + state : options_.title);
}

bool Player::has_next_frame() { return options_.loop || !reader_.at_end(); }

render::VideoFrame Player::read_frame() {
  if (reader_.at_end()) reader_.rewind();
  render::VideoFrame frame = reader_.read();
  frame.matrix = options_.matrix.value_or(frame.matrix);
  return frame;
}

/// Drops each frame whose successor is due too. The stream's last frame is always shown.
render::VideoFrame Player::read_due_frame() {
  const Time give_up = Clock::now() + kLongestCatchUp;
  for (;;) {
    const render::VideoFrame frame = read_frame();
    next_due_ += period_;
    const Time now = Clock::now();
    if (now < next_due_ || now > give_up || !has_next_frame()) return frame;
    ++dropped_;
  }
}

}  // namespace framelane::y4m
