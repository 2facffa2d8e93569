#include "render/shader_constants.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "render/frame_shape.h"

namespace framelane::render {
namespace {

ShaderConstants::Float4 float4(double x, double y, double z, double w) {
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z),
          static_cast<float>(w)};
}

/// A coordinate from 0 to 1 across the picture, as a function of the target's x and y.
struct Axis {
  double per_x, per_y, offset;

  Axis reversed() const { return {-per_x, -per_y, 1 - offset}; }
};

void set_geometry(ShaderConstants& constants, const VideoFrame& frame, const Viewport& view) {
  const double width = view.size.width, height = view.size.height;
  Axis u{1 / width, 0, -view.x / width};
  Axis v{0, 1 / height, -view.y / height};
  for (int turn = 0; turn < frame.quarter_turns; ++turn) u = std::exchange(v, u.reversed());
  if (frame.mirrored) u = u.reversed();
  constants.to_u = float4(u.per_x, u.per_y, u.offset, 0);
  constants.to_v = float4(v.per_x, v.per_y, v.offset, 0);
  constants.viewport = float4(view.x, view.y, view.x + width, view.y + height);
}

void set_chroma_position(ShaderConstants& constants, const VideoFrame& frame) {
  // In luma pixels. Along an odd side, the chroma plane covers one more than the picture has.
  const Size chroma = plane_shape(PixelLayout::Yuv420p, frame.size, 1).size;
  const double width = 2.0 * chroma.width, height = 2.0 * chroma.height;
  const double shift_x = frame.chroma == ChromaPosition::Center ? 0 : 0.5;
  const double shift_y = frame.chroma == ChromaPosition::TopLeft ? 0.5 : 0;
  constants.to_chroma = float4(frame.size.width / width, frame.size.height / height,
                               shift_x / width, shift_y / height);
}

/// The shares of red and of blue in luma.
std::pair<double, double> luma_weights(Matrix matrix) {
  if (matrix == Matrix::Bt709) return {0.2126, 0.0722};
  if (matrix == Matrix::Bt2020) return {0.2627, 0.0593};
  return {0.299, 0.114};
}

void set_colour(ShaderConstants& constants, const VideoFrame& frame) {
  const bool limited = frame.range == Range::Limited;
  const double luma_gain = limited ? 255.0 / 219 : 1, chroma_gain = limited ? 255.0 / 224 : 1;
  const double black = limited ? 16.0 / 255 : 0, grey = 128.0 / 255;
  const auto row = [&](double cb, double cr) {
    return float4(luma_gain, cb * chroma_gain, cr * chroma_gain,
                  -luma_gain * black - (cb + cr) * chroma_gain * grey);
  };
  const auto [red, blue] = luma_weights(frame.matrix);
  const double green = 1 - red - blue, cr_to_red = 2 * (1 - red), cb_to_blue = 2 * (1 - blue);
  constants.red = row(0, cr_to_red);
  constants.green = row(-cb_to_blue * blue / green, -cr_to_red * red / green);
  constants.blue = row(cb_to_blue, 0);
}

}  // namespace

Viewport fit_viewport(const VideoFrame& frame, Size target) {
  double width = frame.size.width * frame.pixel_aspect, height = frame.size.height;
  if (frame.quarter_turns % 2 == 1) std::swap(width, height);
  const double scale = std::min(target.width / width, target.height / height);
  const auto scaled = [&](double side) {
    return std::max(1, static_cast<int>(std::lround(side * scale)));
  };
  const Size size{scaled(width), scaled(height)};
  return {(target.width - size.width) / 2, (target.height - size.height) / 2, size};
}

ShaderConstants shader_constants(const VideoFrame& frame, Size target) {
  ShaderConstants constants{};
  set_geometry(constants, frame, fit_viewport(frame, target));
  set_chroma_position(constants, frame);
  set_colour(constants, frame);
  return constants;
}

}  // namespace framelane::render
