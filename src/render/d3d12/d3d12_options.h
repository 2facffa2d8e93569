// How to make a renderer on Direct3D 12. Users of this header need none of Windows's.
#pragma once

#include <memory>

#include "render/video_renderer.h"

namespace framelane::render {

struct D3D12Options {
  Size target;
  void* window = nullptr;  ///< An `HWND` that outlives the renderer. Null for an offscreen image.
  /// Prefers the adapter of the thread's CUDA context, and shares memory with it. Otherwise CUDA's
  /// driver is never loaded. UNTESTED: Wine has no shared handles.
  bool with_cuda = false;
  bool vsync = true;
};

/// Throws RenderError if no adapter will do.
std::unique_ptr<IVideoRenderer> make_d3d12_renderer(const D3D12Options& options);

}  // namespace framelane::render
