#include "window.h"

#include <timeapi.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace framelane::y4m {
namespace {

constexpr const wchar_t* kClassName = L"FramelaneY4mPlayer";
constexpr DWORD kStyle = WS_OVERLAPPEDWINDOW;
constexpr UINT_PTR kDragTimer = 1;
constexpr double kLargestShareOfScreen = 0.9;

/// The whole window's size, with its borders.
SIZE outer_size(double width, double height) {
  const double scale =
      std::min({1.0, kLargestShareOfScreen * GetSystemMetrics(SM_CXFULLSCREEN) / width,
                kLargestShareOfScreen * GetSystemMetrics(SM_CYFULLSCREEN) / height});
  RECT area{0, 0, std::max(1L, std::lround(width * scale)),
            std::max(1L, std::lround(height * scale))};
  AdjustWindowRect(&area, kStyle, FALSE);
  return {area.right - area.left, area.bottom - area.top};
}

void wait_for_message(Window::Timeout timeout) {
  const DWORD milliseconds =
      timeout ? static_cast<DWORD>(std::ceil(std::clamp(timeout->count(), 0.0, 1.0) * 1000))
              : INFINITE;
  MsgWaitForMultipleObjectsEx(0, nullptr, milliseconds, QS_ALLINPUT, MWMO_INPUTAVAILABLE);
}

}  // namespace

Window::Window(double wanted_width, double wanted_height) {
  SetProcessDPIAware();
  const WNDCLASSW window_class{.style = CS_HREDRAW | CS_VREDRAW,
                               .lpfnWndProc = receive,
                               .hInstance = GetModuleHandleW(nullptr),
                               .hCursor = LoadCursorW(nullptr, IDC_ARROW),
                               .lpszClassName = kClassName};
  RegisterClassW(&window_class);
  const SIZE outer = outer_size(wanted_width, wanted_height);
  handle_ = CreateWindowExW(0, kClassName, L"", kStyle, CW_USEDEFAULT, CW_USEDEFAULT, outer.cx,
                            outer.cy, nullptr, nullptr, window_class.hInstance, nullptr);
  if (handle_ == nullptr) throw std::runtime_error("no window can be opened; is there a display?");
  SetWindowLongPtrW(handle_, GWLP_USERDATA, reinterpret_cast<LONG_PTR>(this));
  // Waits are otherwise rounded up to 15.6 ms, which is most of a frame.
  timeBeginPeriod(1);
}

Window::~Window() {
  timeEndPeriod(1);
  SetWindowLongPtrW(handle_, GWLP_USERDATA, 0);
  DestroyWindow(handle_);
}

render::Size Window::size() const {
  RECT area{};
  GetClientRect(handle_, &area);
  return {static_cast<int>(area.right), static_cast<int>(area.bottom)};
}

void Window::set_title(const std::wstring& title) { SetWindowTextW(handle_, title.c_str()); }

void Window::run(const Listener& listener) {
  listener_ = &listener;
  ShowWindow(handle_, SW_SHOWNORMAL);
  try {
    while (!closed_) {
      const Timeout timeout = listener.tick();
      if (!closed_) wait_for_message(timeout);
      for (MSG message; !closed_ && PeekMessageW(&message, nullptr, 0, 0, PM_REMOVE);) {
        DispatchMessageW(&message);
      }
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  listener_ = nullptr;
  if (failure_) std::rethrow_exception(failure_);
}

LRESULT CALLBACK Window::receive(HWND handle, UINT message, WPARAM word, LPARAM data) {
  auto* window = reinterpret_cast<Window*>(GetWindowLongPtrW(handle, GWLP_USERDATA));
  if (window != nullptr && window->listener_ != nullptr && !window->closed_) {
    // No exception may pass through Windows's own frames.
    try {
      window->handle_message(message, word, data);
    } catch (...) {
      window->failure_ = std::current_exception();
      window->close();
    }
  }
  // By default WM_CLOSE destroys the window, which has to outlive its swap chain.
  return message == WM_CLOSE ? 0 : DefWindowProcW(handle, message, word, data);
}

void Window::handle_message(UINT message, WPARAM word, LPARAM data) {
  switch (message) {
    case WM_CLOSE:
      close();
      break;
    case WM_SIZE:
      listener_->resized({LOWORD(data), HIWORD(data)});
      break;
    case WM_PAINT:
      ValidateRect(handle_, nullptr);
      listener_->uncovered();
      break;
    case WM_KEYDOWN:
      listener_->key_pressed(word, (HIWORD(data) & KF_REPEAT) != 0);
      break;
    // While the window is dragged, Windows runs a loop of its own in place of ours.
    case WM_ENTERSIZEMOVE:
      SetTimer(handle_, kDragTimer, USER_TIMER_MINIMUM, nullptr);
      break;
    case WM_EXITSIZEMOVE:
      KillTimer(handle_, kDragTimer);
      break;
    case WM_TIMER:
      listener_->tick();
      break;
    default:
      break;
  }
}

}  // namespace framelane::y4m
