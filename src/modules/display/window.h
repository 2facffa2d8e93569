#pragma once

#include <optional>
#include <string>
#include <vector>

#include "render/vulkan/vulkan_options.h"

struct GLFWwindow;

namespace framelane::display {

/// What the user asks for, with a key or the window's frame.
enum class Action {
  Quit,
  Pause,
  StepForward,
  StepBack,
  Forward,
  Back,
  FarForward,
  FarBack,
  Restart,
  FullScreen,
  Screenshot,
};

struct WindowOptions {
  std::optional<int> x;
  std::optional<int> y;
  bool on_top = false;
  bool fullscreen = false;
};

/// A window for Vulkan to draw in, hidden at first. For the main thread only.
class Window {
 public:
  /// Throws Error if there is no display.
  explicit Window(const WindowOptions& options);
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  render::VulkanWindow for_vulkan() const;
  /// The most that a window should take of the screen.
  static render::Size room();

  bool is_open() const { return is_open_; }
  /// Whether another program has destroyed it, or its display is lost. Calls then do nothing.
  bool is_gone() const;
  /// Shows the window, or gives it another size unless it fills the screen.
  void open(render::Size size);
  void hide();
  void set_title(const std::string& title);
  void toggle_full_screen();

  /// Hears the window system, and returns what the user has asked for since the last time.
  std::vector<Action> poll();
  render::Size size_in_pixels() const;
  /// Whether the window system has asked for a redraw since the last time.
  bool take_damage();

 private:
  struct Bounds {
    int x = 0;
    int y = 0;
    render::Size size;
  };

  static Window& of(GLFWwindow* handle);
  bool is_full_screen() const;
  void on_key(int key, int modifiers);
  void on_character(unsigned int character);

  const WindowOptions options_;
  GLFWwindow* handle_ = nullptr;
  bool is_open_ = false;
  bool is_damaged_ = false;
  bool is_key_held_ = false;  // The latest key is repeating, and so is the character that follows.
  std::string title_;
  Bounds windowed_;  // To come back to from the full screen.
  std::vector<Action> actions_;
};

}  // namespace framelane::display
