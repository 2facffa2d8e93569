#include "modules/display/window.h"

#define GLFW_INCLUDE_VULKAN
#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "framelane/diagnostic.h"
#include "modules/display/x11_faults.h"

namespace framelane::display {
namespace {

using Binding = std::pair<int, Action>;

constexpr Binding kKeys[] = {{GLFW_KEY_SPACE, Action::Pause},   {GLFW_KEY_RIGHT, Action::Forward},
                             {GLFW_KEY_LEFT, Action::Back},     {GLFW_KEY_UP, Action::FarForward},
                             {GLFW_KEY_DOWN, Action::FarBack},  {GLFW_KEY_HOME, Action::Restart},
                             {GLFW_KEY_F11, Action::FullScreen}};

/// These go by what is typed, whatever the keyboard's layout.
constexpr Binding kCharacters[] = {{'q', Action::Quit},
                                   {'.', Action::StepForward},
                                   {',', Action::StepBack},
                                   {'f', Action::FullScreen},
                                   {'s', Action::Screenshot}};

std::string last_complaint() {
  const char* text = nullptr;
  glfwGetError(&text);
  return text != nullptr ? text : "no reason was given";
}

Error no_display(const std::string& why) {
  return {"E830", "there is no display to open a window on: " + why,
          "Run it on a desktop, or write a file with VideoWriter. `Display offscreen=true` needs "
          "no display."};
}

/// GLFW is never terminated, since other windows may follow.
void start_glfw() {
  if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr) {
    throw no_display("DISPLAY is not set");
  }
  if (x11::is_connection_lost()) throw no_display("the connection to it was lost");
  if (!x11::init_glfw()) throw no_display(last_complaint());
}

/// The one under the middle of the window.
GLFWmonitor* monitor_at(int x, int y) {
  int count = 0;
  GLFWmonitor** monitors = glfwGetMonitors(&count);
  for (GLFWmonitor* monitor : std::span(monitors, count)) {
    int left = 0;
    int top = 0;
    glfwGetMonitorPos(monitor, &left, &top);
    const GLFWvidmode* mode = glfwGetVideoMode(monitor);
    if (mode != nullptr && x >= left && x < left + mode->width && y >= top &&
        y < top + mode->height) {
      return monitor;
    }
  }
  return glfwGetPrimaryMonitor();
}

}  // namespace

Window::Window(const WindowOptions& options) : options_(options) {
  start_glfw();
  glfwDefaultWindowHints();
  glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  glfwWindowHint(GLFW_AUTO_ICONIFY, GLFW_FALSE);
  glfwWindowHint(GLFW_FLOATING, options.on_top ? GLFW_TRUE : GLFW_FALSE);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "Framelane");
  glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "framelane");
  handle_ = glfwCreateWindow(640, 360, "Framelane", nullptr, nullptr);
  if (handle_ == nullptr) throw no_display(last_complaint());
  glfwSetWindowUserPointer(handle_, this);
  glfwSetKeyCallback(handle_, [](GLFWwindow* handle, int key, int, int change, int modifiers) {
    of(handle).is_key_held_ = change == GLFW_REPEAT;
    const bool is_toggle = key == GLFW_KEY_SPACE || key == GLFW_KEY_F11 || key == GLFW_KEY_ESCAPE;
    if (change == GLFW_PRESS || (change == GLFW_REPEAT && !is_toggle)) {
      of(handle).on_key(key, modifiers);
    }
  });
  glfwSetCharCallback(handle_, [](GLFWwindow* handle, unsigned int character) {
    of(handle).on_character(character);
  });
  glfwSetWindowCloseCallback(
      handle_, [](GLFWwindow* handle) { of(handle).actions_.push_back(Action::Quit); });
  glfwSetWindowRefreshCallback(handle_, [](GLFWwindow* handle) { of(handle).is_damaged_ = true; });
}

Window::~Window() {
  if (!x11::is_connection_lost()) glfwDestroyWindow(handle_);
}

bool Window::is_gone() const { return x11::is_gone(handle_); }

Window& Window::of(GLFWwindow* handle) {
  return *static_cast<Window*>(glfwGetWindowUserPointer(handle));
}

render::VulkanWindow Window::for_vulkan() const {
  uint32_t count = 0;
  const char** names = glfwGetRequiredInstanceExtensions(&count);
  if (names == nullptr) {
    throw render::RenderError("no Vulkan driver is installed that can draw in a window");
  }
  return {{names, names + count}, [handle = handle_](void* instance) {
            VkSurfaceKHR surface = VK_NULL_HANDLE;
            if (glfwCreateWindowSurface(static_cast<VkInstance>(instance), handle, nullptr,
                                        &surface) != VK_SUCCESS) {
              throw render::RenderError("cannot draw in the window: " + last_complaint());
            }
            return reinterpret_cast<uint64_t>(surface);
          }};
}

render::Size Window::room() {
  render::Size area;
  if (GLFWmonitor* monitor = x11::is_connection_lost() ? nullptr : glfwGetPrimaryMonitor()) {
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &area.width, &area.height);
  }
  if (area.width <= 0 || area.height <= 0) return {1280, 720};
  return {area.width * 9 / 10, area.height * 9 / 10};
}

void Window::open(render::Size size) {
  if (is_gone()) return;
  if (is_full_screen()) {
    windowed_.size = size;
    return;
  }
  glfwSetWindowSize(handle_, size.width, size.height);
  if (std::exchange(is_open_, true)) return;
  if (options_.x || options_.y) {
    glfwSetWindowPos(handle_, options_.x.value_or(0), options_.y.value_or(0));
  }
  glfwShowWindow(handle_);
  if (options_.fullscreen) toggle_full_screen();
}

void Window::hide() {
  if (is_gone()) return;
  if (is_full_screen()) toggle_full_screen();
  glfwHideWindow(handle_);
}

void Window::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title && !is_gone())
    glfwSetWindowTitle(handle_, title.c_str());
}

bool Window::is_full_screen() const { return glfwGetWindowMonitor(handle_) != nullptr; }

void Window::toggle_full_screen() {
  if (is_gone()) return;
  const auto& [x, y, size] = windowed_;
  if (is_full_screen()) {
    return glfwSetWindowMonitor(handle_, nullptr, x, y, size.width, size.height, GLFW_DONT_CARE);
  }
  Bounds now;
  glfwGetWindowPos(handle_, &now.x, &now.y);
  glfwGetWindowSize(handle_, &now.size.width, &now.size.height);
  GLFWmonitor* monitor = monitor_at(now.x + now.size.width / 2, now.y + now.size.height / 2);
  const GLFWvidmode* mode = monitor != nullptr ? glfwGetVideoMode(monitor) : nullptr;
  if (mode == nullptr) return;
  // The window manager may not yet have undone the last full screen.
  if (now.size != render::Size{mode->width, mode->height} || size.width == 0) windowed_ = now;
  glfwSetWindowMonitor(handle_, monitor, 0, 0, mode->width, mode->height, mode->refreshRate);
}

std::vector<Action> Window::poll() {
  if (!x11::is_connection_lost()) glfwPollEvents();
  return std::exchange(actions_, {});
}

render::Size Window::size_in_pixels() const {
  render::Size size;
  if (!is_gone()) glfwGetFramebufferSize(handle_, &size.width, &size.height);
  // GLFW gives any size at all for a window that has gone meanwhile.
  return is_gone() ? render::Size{} : size;
}

bool Window::take_damage() { return std::exchange(is_damaged_, false); }

void Window::on_key(int key, int modifiers) {
  if ((modifiers & (GLFW_MOD_CONTROL | GLFW_MOD_ALT | GLFW_MOD_SUPER)) != 0) return;
  if (key == GLFW_KEY_ESCAPE) {
    return actions_.push_back(is_full_screen() ? Action::FullScreen : Action::Quit);
  }
  const auto* bound = std::ranges::find(kKeys, key, &Binding::first);
  if (bound != std::end(kKeys)) actions_.push_back(bound->second);
}

void Window::on_character(unsigned int character) {
  if (character >= 'A' && character <= 'Z') character += 'a' - 'A';
  const auto* bound = std::ranges::find(kCharacters, static_cast<int>(character), &Binding::first);
  if (bound == std::end(kCharacters)) return;
  const bool repeats = bound->second == Action::StepForward || bound->second == Action::StepBack;
  if (repeats || !is_key_held_) actions_.push_back(bound->second);
}

}  // namespace framelane::display
