#pragma once

#include <windows.h>

#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "render/video_frame.h"

namespace framelane::y4m {

/// A resizable top-level window.
class Window {
 public:
  using Timeout = std::optional<std::chrono::duration<double>>;

  struct Listener {
    std::function<void(render::Size)> resized;
    std::function<void()> uncovered;
    std::function<void(WPARAM key, bool repeated)> key_pressed;
    /// Does what is due, and says how soon it must be called again, if it must.
    std::function<Timeout()> tick;
  };

  /// The picture's area is `wanted` pixels, or is scaled down to fit the screen.
  Window(double wanted_width, double wanted_height);
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  HWND handle() const { return handle_; }
  render::Size size() const;
  void set_title(const std::wstring& title);

  /// Shows the window until it is closed, or until the listener throws, which this passes on.
  void run(const Listener& listener);
  void close() { closed_ = true; }

 private:
  static LRESULT CALLBACK receive(HWND handle, UINT message, WPARAM word, LPARAM data);
  void handle_message(UINT message, WPARAM word, LPARAM data);

  HWND handle_ = nullptr;
  const Listener* listener_ = nullptr;
  bool closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace framelane::y4m
