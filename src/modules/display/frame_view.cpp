#include "modules/display/frame_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "framelane/diagnostic.h"
#include "framelane/presentation.h"

namespace framelane::display {
namespace {

struct Correction {
  bool mirrored = false;
  int quarter_turns = 0;
};

/// By EXIF's numbers, from 1.
constexpr Correction kCorrections[] = {{false, 0}, {true, 0},  {false, 2}, {true, 2},
                                       {true, 3},  {false, 1}, {true, 1},  {false, 3}};

render::PixelLayout layout_of(const ImageFormat& format) {
  if (format.pixels == PixelFormat::Rgba) return render::PixelLayout::Rgba;
  if (format.pixels == PixelFormat::Yuv420p) return render::PixelLayout::Yuv420p;
  if (format.pixels == PixelFormat::Nv12) return render::PixelLayout::Nv12;
  throw Error(
      "E902",
      fmt::format("cannot draw {}; expected {}", to_string(format), to_string(kDrawnFormats, ", ")),
      "Put a Convert before it.");
}

render::Matrix matrix_of(ColorMatrix matrix) {
  if (matrix == ColorMatrix::Bt601) return render::Matrix::Bt601;
  return matrix == ColorMatrix::Bt709 ? render::Matrix::Bt709 : render::Matrix::Bt2020;
}

render::ChromaPosition position_of(ChromaSite site) {
  if (site == ChromaSite::Center) return render::ChromaPosition::Center;
  return site == ChromaSite::Left ? render::ChromaPosition::Left : render::ChromaPosition::TopLeft;
}

/// The video's, unless the picture was since turned on its side, or stretched to how it is shown.
double pixel_aspect_of(const ImageFormat& format, const Presentation& shown) {
  const double now = 1.0 * format.width / format.height;
  const auto is_near = [now](double shape) { return std::abs(now / shape - 1) < 0.01; };
  if (is_near(shown.shape)) return shown.pixel_aspect;
  if (is_near(1 / shown.shape)) return 1 / shown.pixel_aspect;
  return is_near(shown.shape * shown.pixel_aspect) ? 1 : shown.pixel_aspect;
}

}  // namespace

render::VideoFrame view_of(const FrameData& frame) {
  const ImageView image = frame.payload.image();
  const ImageFormat& format = image.format;
  const auto* attached = frame.find<Presentation>();
  const Presentation shown = attached != nullptr ? *attached : Presentation{};
  const Correction& correction = kCorrections[std::clamp(shown.orientation, 1, 8) - 1];
  const bool on_gpu = frame.payload.memory() == MemoryType::CudaDevice;
  render::VideoFrame view{
      .layout = layout_of(format),
      .memory = on_gpu ? render::Memory::Cuda : render::Memory::Host,
      .size = {format.width, format.height},
      .matrix = matrix_of(format.matrix),
      .range = format.range == ColorRange::Full ? render::Range::Full : render::Range::Limited,
      .chroma = position_of(shown.chroma),
      .pixel_aspect = pixel_aspect_of(format, shown),
      .mirrored = correction.mirrored,
      .quarter_turns = correction.quarter_turns};
  for (int plane = 0; plane < info(format.pixels).plane_count; ++plane) {
    view.planes[plane] = {image.planes[plane].data, image.planes[plane].stride};
  }
  return view;
}

render::Size natural_size(const render::VideoFrame& view) {
  const auto stretched = [](int side, double factor) {
    return static_cast<int>(std::lround(std::min(side * std::max(factor, 1.0), 1e9)));
  };
  const int width = stretched(view.size.width, view.pixel_aspect);
  const int height = stretched(view.size.height, 1 / view.pixel_aspect);
  return view.quarter_turns % 2 == 0 ? render::Size{width, height} : render::Size{height, width};
}

}  // namespace framelane::display
