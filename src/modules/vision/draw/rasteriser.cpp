#include "modules/vision/draw/rasteriser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "framelane/diagnostic.h"

namespace framelane::draw {
namespace {

/// A shape that is this far from a cell's centre does not touch the cell.
constexpr float kCellReach = 1.5F;

/// The whole cells that an upright, filled rectangle with sharp corners covers. Empty for others.
Area solid_cells(const Primitive& shape, const Canvas& canvas) {
  constexpr float kExactReach = 1 << 14;  // Within this, rounding changes no weight.
  const auto [x, y] = shape.centre;
  const auto [across, down] = shape.half_size;
  if (shape.mask != Primitive::kNoMask || shape.axis.x != 1 || shape.axis.y != 0 ||
      shape.radius != 0 || shape.half_stroke != 0 || canvas.alpha.first != nullptr ||
      !(std::abs(x) + std::abs(y) + across + down < kExactReach)) {
    return {};
  }
  const auto start = [](float edge) { return std::max(int(std::ceil(edge)) + 1, 0) & ~1; };
  const auto end = [](float edge, int side) { return std::min(int(std::floor(edge)), side) & ~1; };
  const Area cells{start(x - across), start(y - down), end(x + across, canvas.width),
                   end(y + down, canvas.height)};
  return cells.left < cells.right && cells.top < cells.bottom ? cells : Area{};
}

/// For three interleaved bytes, whose levels repeat in a pattern that fills whole vectors.
void fill_triples(const Canvas& canvas, const Ink ink, const Area& area) {
  constexpr int kPeriod = 48;
  const bool is_reversed = canvas.colours[2].first < canvas.colours[0].first;
  std::array<uint16_t, kPeriod> laid{};
  for (int i = 0; i < kPeriod; ++i) {
    laid[i] = ink.level[is_reversed ? 2 - i % 3 : i % 3] * ink.opacity + kOpaque / 2;
  }
  const uint16_t kept = kOpaque - ink.opacity;
  for (int y = area.top; y < area.bottom; ++y) {
    uint8_t* run = &canvas.colours[is_reversed ? 2 : 0].at<uint8_t>(area.left, y);
    for (int left = 3 * (area.right - area.left); left > 0; left -= kPeriod, run += kPeriod) {
      for (int i = 0; i < std::min(left, kPeriod); ++i) {
        run[i] = static_cast<uint16_t>(run[i] * kept + laid[i]) / kOpaque;
      }
    }
  }
}

template <class Sample>
void fill(const Canvas& canvas, const Ink ink, const Area& area) {
  if (sizeof(Sample) == 1 && canvas.colours[0].step_bytes == 3) {
    return fill_triples(canvas, ink, area);
  }
  const int unused = canvas.unused_low_bits;
  for (int c = 0; c < canvas.colour_count; ++c) {
    const int shift_x = c > 0 ? canvas.chroma_shift_x : 0;
    const int shift_y = c > 0 ? canvas.chroma_shift_y : 0;
    const int count = (area.right - area.left) >> shift_x;
    const int step = canvas.colours[c].step_bytes / static_cast<int>(sizeof(Sample));
    for (int y = area.top >> shift_y; y < area.bottom >> shift_y; ++y) {
      Sample* run = &canvas.colours[c].at<Sample>(area.left >> shift_x, y);
      for (int x = 0; x < count; ++x) blend(run[x * step], ink.level[c], ink.opacity, unused);
    }
  }
}

/// The copies tell the compiler that writing pixels changes neither argument.
template <class Sample>
void paint_cells(const Primitive& original, const unsigned char* masks, const Canvas& target) {
  const Primitive primitive = original;
  const Canvas canvas = target;
  const int left = std::max(primitive.area.left, 0) & ~1;
  const int right = std::min(primitive.area.right, canvas.width);
  const int bottom = std::min(primitive.area.bottom, canvas.height);
  const int full = primitive.ink.opacity;
  const Area solid = solid_cells(primitive, canvas);
  if (solid.right > 0) fill<Sample>(canvas, primitive.ink, solid);
  for (int y = std::max(primitive.area.top, 0) & ~1; y < bottom; y += 2) {
    for (int x = left; x < right; x += 2) {
      if (solid.meets({x, y, x + 2, y + 2})) {
        x = solid.right - 2;
        continue;
      }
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
