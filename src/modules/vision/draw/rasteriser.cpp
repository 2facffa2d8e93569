#include "modules/vision/draw/rasteriser.h"

#include <algorithm>
#include <utility>

#include "framelane/diagnostic.h"

namespace framelane::draw {
namespace {

/// A shape that is this far from a cell's centre does not touch the cell.
constexpr float kCellReach = 1.5F;

/// The copies tell the compiler that writing pixels changes neither argument.
template <class Sample>
void paint_cells(const Primitive& original, const unsigned char* masks, const Canvas& target) {
  const Primitive primitive = original;
  const Canvas canvas = target;
  const int left = std::max(primitive.area.left, 0) & ~1;
  const int right = std::min(primitive.area.right, canvas.width);
  const int bottom = std::min(primitive.area.bottom, canvas.height);
  const int full = primitive.ink.opacity;
  for (int y = std::max(primitive.area.top, 0) & ~1; y < bottom; y += 2) {
    for (int x = left; x < right; x += 2) {
      const float distance =
          primitive.mask == Primitive::kNoMask ? primitive.distance(x + 1, y + 1) : 0;
      if (distance > kCellReach) {
        x += static_cast<int>(distance - kCellReach) & ~1;
        continue;
      }
      const Weights weights = distance < -kCellReach ? Weights{{full, full, full, full}}
                                                     : weigh(primitive, masks, x, y);
      paint_cell<Sample>(canvas, primitive.ink, weights, x, y);
    }
  }
}

}  // namespace

Canvas canvas_of(const ImageView& picture) {
  using enum PixelFormat;
  const PixelFormat pixels = picture.format.pixels;
  const PixelFormatInfo& format = info(pixels);
  if (format.model == ColorModel::Bayer) {
    throw Error("E573", "nothing can be drawn on a Bayer mosaic",
                "Put `Convert format=rgb` before the detector.");
  }
  const int bytes = format.sample_bytes();
  const auto channel = [&](int plane, int sample, int step) {
    return Channel{picture.planes[plane].data + sample * bytes, picture.planes[plane].stride,
                   step * bytes};
  };
  const PlaneLayout& chroma = format.planes[format.plane_count - 1];
  Canvas canvas{.width = picture.format.width,
                .height = picture.format.height,
                .colour_count = std::min(format.channels, 3),
                .chroma_shift_x = chroma.shift_x,
                .chroma_shift_y = chroma.shift_y,
                .sample_bytes = bytes,
                .unused_low_bits = format.unused_low_bits};
  for (int c = 0; c < canvas.colour_count; ++c) {
    if (pixels == Yuyv || pixels == Uyvy) {
      const int luma = pixels == Yuyv ? 0 : 1;
      canvas.colours[c] = c == 0 ? channel(0, luma, 2) : channel(0, 2 * c - 1 - luma, 4);
    } else if (format.plane_count == 1) {
      canvas.colours[c] = channel(0, c, format.channels);
    } else {
      canvas.colours[c] =
          c > 0 && format.plane_count == 2 ? channel(1, c - 1, 2) : channel(c, 0, 1);
    }
  }
  if (pixels == Bgr || pixels == Bgra) std::swap(canvas.colours[0], canvas.colours[2]);
  if (format.has_alpha()) canvas.alpha = channel(0, 3, 4);
  return canvas;
}

void paint(const Primitive& primitive, const unsigned char* masks, const Canvas& canvas) {
  if (canvas.sample_bytes == 1) {
    paint_cells<uint8_t>(primitive, masks, canvas);
  } else {
    paint_cells<uint16_t>(primitive, masks, canvas);
  }
}

void paint(const Scene& scene, const Canvas& canvas) {
  const int count = scene.records.count();
  const int total = count * scene.slots();
  for (int index = 0; index < total; ++index) {
    paint(scene.primitive(index, count), scene.lettering.masks, canvas);
  }
}

}  // namespace framelane::draw
