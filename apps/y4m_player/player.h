#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "render/video_renderer.h"
#include "window.h"
#include "y4m_reader.h"

namespace framelane::y4m {

struct PlayerOptions {
  std::wstring title;
  bool paused = false;
  bool loop = false;
  std::optional<render::Matrix> matrix;  ///< In place of the reader's guess.
};

/// Shows a reader's frames on time in a window of its own, and drops those that are late.
class Player {
 public:
  Player(Reader& reader, PlayerOptions options);

  /// Returns at the end of the stream, or when the user closes the window.
  void run();

  uint64_t frames_shown() const { return renderer_->statistics().frames; }
  uint64_t frames_dropped() const { return dropped_; }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  using Time = std::chrono::time_point<Clock, Seconds>;

  Window::Timeout tick();
  void press(WPARAM key, bool repeated);
  void set_paused(bool paused);
  bool has_next_frame();
  render::VideoFrame read_frame();
  render::VideoFrame read_due_frame();

  Reader& reader_;
  PlayerOptions options_;
  Window window_;
  std::unique_ptr<render::IVideoRenderer> renderer_;
  Seconds period_;
  Time next_due_;
  uint64_t dropped_ = 0;
};

}  // namespace framelane::y4m
