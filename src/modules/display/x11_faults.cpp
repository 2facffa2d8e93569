#include "modules/display/x11_faults.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <X11/Xatom.h>
#include <X11/Xlib.h>

#include <memory>

// Declared here since their header needs Xrandr's, and weak since a GLFW for Wayland lacks them.
extern "C" {
[[gnu::weak]] Display* glfwGetX11Display();
[[gnu::weak]] Window glfwGetX11Window(GLFWwindow* window);
}

namespace framelane::display::x11 {
namespace {

/// Xlib's handlers are the whole process's, and take no context.
struct State {
  Display* display = nullptr;  // GLFW's. Null unless it runs on X11.
  bool is_lost = false;
  XErrorHandler other_errors = nullptr;
  XIOErrorHandler other_losses = nullptr;
};

State& state() {
  static State the_state;
  return the_state;
}

int on_error(Display* display, XErrorEvent* error) {
  const bool lacks_window = error->error_code == BadWindow || error->error_code == BadDrawable;
  return display == state().display && lacks_window ? 0 : state().other_errors(display, error);
}

int on_loss(Display* display) {
  if (display != state().display) return state().other_losses(display);
  state().is_lost = true;
  return 0;
}

bool exists(Display* display, Window window) {
  XWindowAttributes attributes;
  return XGetWindowAttributes(display, window, &attributes) != 0;
}

/// A window manager that has ended can leave the name of its window on the root, at which
/// GLFW 3.3.8 fails an assertion.
void forget_ended_window_manager(Display* display) {
  const Window root = XDefaultRootWindow(display);
  const Atom mark = XInternAtom(display, "_NET_SUPPORTING_WM_CHECK", False);
  Atom type = 0;
  int bits = 0;
  unsigned long count = 0;
  unsigned long left = 0;
  unsigned char* value = nullptr;
  XGetWindowProperty(display, root, mark, 0, 1, False, XA_WINDOW, &type, &bits, &count, &left,
                     &value);
  const std::unique_ptr<void, decltype(&XFree)> owner(value, XFree);
  if (count != 1 || bits != 32) return;
  const XErrorHandler before = XSetErrorHandler([](Display*, XErrorEvent*) { return 0; });
  if (!exists(display, *static_cast<Window*>(owner.get()))) XDeleteProperty(display, root, mark);
  XSync(display, False);
  XSetErrorHandler(before);
}

}  // namespace

bool init_glfw() {
  if (state().display != nullptr) return true;
  XInitThreads();
  // Open until GLFW has its own, since a server may reset when its last client leaves.
  const std::unique_ptr<Display, decltype(&XCloseDisplay)> early(XOpenDisplay(nullptr),
                                                                 XCloseDisplay);
  if (early) forget_ended_window_manager(early.get());
  if (glfwInit() != GLFW_TRUE) return false;
  state().display = glfwGetX11Display != nullptr ? glfwGetX11Display() : nullptr;
  if (state().display == nullptr) return true;
  state().other_errors = XSetErrorHandler(on_error);
  state().other_losses = XSetIOErrorHandler(on_loss);
  XSetIOErrorExitHandler(
      state().display, [](Display*, void*) {}, nullptr);
  return true;
}

bool is_connection_lost() { return state().is_lost; }

bool is_gone(GLFWwindow* window) {
  if (state().display == nullptr) return false;
  // A flush finds a dead connection quietly, where a request would have Xlib complain.
  if (!state().is_lost) XFlush(state().display);
  return state().is_lost || !exists(state().display, glfwGetX11Window(window));
}

}  // namespace framelane::display::x11
