#include "modules/image/codecs/pixels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "modules/image/codecs/exif.h"

namespace framelane::codecs {
namespace {

/// A way through stored pixels that visits them in upright order.
struct Walk {
  const uint8_t* origin;
  ptrdiff_t across;
  ptrdiff_t down;
};

Walk upright_walk(const ImageView& stored, int orientation, ptrdiff_t pixel_bytes) {
  Walk walk{stored.planes[0].data, pixel_bytes, stored.planes[0].stride};
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  if (from_right) {
    walk.origin += walk.across * (stored.format.width - 1);
    walk.across = -walk.across;
  }
  if (from_bottom) {
    walk.origin += walk.down * (stored.format.height - 1);
    walk.down = -walk.down;
  }
  if (swaps_sides(orientation)) std::swap(walk.across, walk.down);
  return walk;
}

template <size_t PixelBytes>
void turn(const ImageView& stored, int orientation, const ImageView& upright) {
  // A transpose goes tile by tile, so that the stored rows it crosses stay in the cache.
  constexpr int kTile = 64;
  const Walk walk = upright_walk(stored, orientation, PixelBytes);
  const int width = upright.format.width;
  const int height = upright.format.height;
  const int tile_width = swaps_sides(orientation) ? kTile : width;
  for (int top = 0; top < height; top += kTile) {
    for (int left = 0; left < width; left += tile_width) {
      const int count = std::min(tile_width, width - left);
      for (int y = top; y < std::min(top + kTile, height); ++y) {
        const uint8_t* from = walk.origin + walk.down * y + walk.across * left;
        uint8_t* to = upright.planes[0].row(y) + left * PixelBytes;
        for (int x = 0; x < count; ++x) {
          std::memcpy(to + x * PixelBytes, from + x * walk.across, PixelBytes);
        }
      }
    }
  }
}

constexpr uint32_t kWhite = 65535;
using WidePixel = std::array<uint32_t, 4>;  ///< RGBA out of kWhite.

template <class Sample>
void load_row(const uint8_t* row, int channels, std::span<WidePixel> pixels) {
  constexpr uint32_t kGain = kWhite / std::numeric_limits<Sample>::max();
  const auto* from = reinterpret_cast<const Sample*>(row);
  for (WidePixel& pixel : pixels) {
    for (int c = 0; c < 3; ++c) pixel[c] = from[channels == 1 ? 0 : c] * kGain;
    pixel[3] = channels == 4 ? from[3] * kGain : kWhite;
    from += channels;
  }
}

template <class Sample>
void store_row(std::span<const WidePixel> pixels, int channels, uint8_t* row) {
  auto* to = reinterpret_cast<Sample*>(row);
  for (WidePixel pixel : pixels) {
    if (channels != 4) {
      for (int c = 0; c < 3; ++c) pixel[c] = kWhite - rescale(kWhite - pixel[c], kWhite, pixel[3]);
    }
    if (channels == 1) pixel[0] = (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) / 1000;
    for (int c = 0; c < channels; ++c) {
      *to++ = rescale(pixel[c], kWhite, std::numeric_limits<Sample>::max());
    }
  }
}

template <class Sample>
void unpremultiply_row(uint8_t* row, int width) {
  auto* pixel = reinterpret_cast<Sample*>(row);
  for (int x = 0; x < width; ++x, pixel += 4) {
    if (pixel[3] == 0) continue;
    for (int c = 0; c < 3; ++c) {
      pixel[c] =
          rescale(std::min(pixel[c], pixel[3]), pixel[3], std::numeric_limits<Sample>::max());
    }
  }
}

}  // namespace

PixelFormat decoded_format(bool color, bool alpha, bool sixteen_bits) {
  if (alpha) return sixteen_bits ? PixelFormat::Rgba64 : PixelFormat::Rgba;
  if (color) return sixteen_bits ? PixelFormat::Rgb48 : PixelFormat::Rgb;
  return sixteen_bits ? PixelFormat::Gray16 : PixelFormat::Gray;
}

ImageFormat upright_format(ImageFormat stored, int orientation) {
  if (swaps_sides(orientation)) std::swap(stored.width, stored.height);
  return stored;
}

void turn_upright(const ImageView& stored, int orientation, const ImageView& upright) {
  // By the size of a pixel.
  static constexpr std::array<decltype(&turn<1>), 9> kTurns{
      nullptr, turn<1>, turn<2>, turn<3>, turn<4>, nullptr, turn<6>, nullptr, turn<8>};
  const PixelFormatInfo& pixels = info(stored.format.pixels);
  kTurns.at(pixels.channels * pixels.sample_bytes())(stored, orientation, upright);
}

void convert_pixels(const ImageView& from, const ImageView& to) {
  const PixelFormatInfo& given = info(from.format.pixels);
  const PixelFormatInfo& wanted = info(to.format.pixels);
  const auto load = given.bits == 8 ? load_row<uint8_t> : load_row<uint16_t>;
  const auto store = wanted.bits == 8 ? store_row<uint8_t> : store_row<uint16_t>;
  std::vector<WidePixel> row(from.format.width);
  for (int y = 0; y < from.format.height; ++y) {
    load(from.planes[0].row(y), given.channels, row);
    store(row, wanted.channels, to.planes[0].row(y));
  }
}

void unpremultiply(const ImageView& image) {
  const auto run = image.format.pixels == PixelFormat::Rgba ? unpremultiply_row<uint8_t>
                                                            : unpremultiply_row<uint16_t>;
  for (int y = 0; y < image.format.height; ++y) run(image.planes[0].row(y), image.format.width);
}

}  // namespace framelane::codecs
