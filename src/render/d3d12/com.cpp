#include "render/d3d12/com.h"

#include <array>
#include <cstdio>
#include <string>

#include "render/video_renderer.h"

namespace framelane::render::d3d12 {
namespace {

std::string describe(HRESULT result) {
  switch (result) {
    case E_OUTOFMEMORY:
      return "there is not enough memory";
    case E_NOTIMPL:
      return "this system does not implement that";
    case DXGI_ERROR_DEVICE_HUNG:
    case DXGI_ERROR_DEVICE_REMOVED:
    case DXGI_ERROR_DEVICE_RESET:
      return "the device was lost";
    default:
      std::array<char, 24> text{};
      std::snprintf(text.data(), text.size(), "error 0x%08X", static_cast<unsigned>(result));
      return text.data();
  }
}

}  // namespace

void check(HRESULT result, std::string_view action) {
  if (FAILED(result)) {
    throw RenderError("Direct3D 12 could not " + std::string(action) + ": " + describe(result));
  }
}

}  // namespace framelane::render::d3d12
