#pragma once

struct GLFWwindow;

/// What GLFW leaves to Xlib, which answers a fault by ending the process with its files unfinished.
/// For the main thread only.
namespace framelane::display::x11 {

/// As glfwInit, after which a window or the whole connection may vanish without harm.
bool init_glfw();
/// After this, GLFW must not be called again.
bool is_connection_lost();
/// Whether another program has destroyed the window, or the connection is lost.
bool is_gone(GLFWwindow* window);

}  // namespace framelane::display::x11
