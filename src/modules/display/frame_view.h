// The engine's frames as the renderer's.
#pragma once

#include "framelane/frame.h"
#include "render/video_frame.h"

namespace framelane::display {

/// Those that the renderer has a backend for.
inline constexpr PixelFormatSet kDrawnFormats{PixelFormat::Rgba, PixelFormat::Yuv420p,
                                              PixelFormat::Nv12};

/// Points into `frame`, and has no stream yet. Throws Error for another format.
render::VideoFrame view_of(const FrameData& frame);

/// The size at which `view` is upright and has square pixels, with no side shrunk for that.
render::Size natural_size(const render::VideoFrame& view);

}  // namespace framelane::display
