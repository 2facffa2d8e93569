// Colour and geometry, reduced to the numbers that every API's shaders take.
#pragma once

#include <array>

#include "render/video_frame.h"

namespace framelane::render {

struct Viewport {
  int x = 0;
  int y = 0;
  Size size;
};

/// The largest centred rectangle of the frame's displayed shape, in whole pixels and at least 1x1.
Viewport fit_viewport(const VideoFrame& frame, Size target);

/// Seven float4s. With `p` the centre of a target pixel (x + 0.5, y + 0.5, from the top left) and
/// samplers that are bilinear and clamp to the edge, a pixel inside the viewport is:
///
///     at  = (dot(to_u.xyz, (p, 1)), dot(to_v.xyz, (p, 1)))
///     yuv = (luma(at), chroma(at * to_chroma.xy + to_chroma.zw), 1)
///     rgb = (dot(red, yuv), dot(green, yuv), dot(blue, yuv))
///
/// For RGBA it is `sample.rgb * sample.a`. Outside it is black. Alpha is always 1.
struct ShaderConstants {
  using Float4 = std::array<float, 4>;

  Float4 to_u;
  Float4 to_v;
  Float4 to_chroma;
  Float4 red;
  Float4 green;
  Float4 blue;
  Float4 viewport;  ///< Left, top, right and bottom edges.
};

/// Reads none of the frame's planes. The target must not be empty.
ShaderConstants shader_constants(const VideoFrame& frame, Size target);

}  // namespace framelane::render
