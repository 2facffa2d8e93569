// Owners for Windows's objects, and its errors as exceptions.
#pragma once

#include <windows.h>
#include <wrl/client.h>

#include <memory>
#include <string_view>

namespace framelane::render::d3d12 {

using Microsoft::WRL::ComPtr;

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Throws RenderError for a failure. `action` continues "Direct3D 12 could not".
void check(HRESULT result, std::string_view action);

}  // namespace framelane::render::d3d12
