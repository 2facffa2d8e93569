// Pixel work that several codecs share.
#pragma once

#include "framelane/image_view.h"

namespace framelane::codecs {

/// What decoders make. The functions below take only these.
inline constexpr PixelFormatSet kDecodedFormats{PixelFormat::Gray,  PixelFormat::Gray16,
                                                PixelFormat::Rgb,   PixelFormat::Rgba,
                                                PixelFormat::Rgb48, PixelFormat::Rgba64};

/// The decoded format that holds such pixels. Grey with alpha is RGBA.
PixelFormat decoded_format(bool color, bool alpha, bool sixteen_bits);

/// The format of `stored` once an EXIF orientation is undone.
ImageFormat upright_format(ImageFormat stored, int orientation);
/// Undoes an EXIF orientation. `upright` has upright_format().
void turn_upright(const ImageView& stored, int orientation, const ImageView& upright);

/// Converts between views of one size. Alpha goes over white when `to` has none.
void convert_pixels(const ImageView& from, const ImageView& to);

/// Turns premultiplied RGBA into straight RGBA, in place.
void unpremultiply(const ImageView& image);

/// `value` out of `from_max`, as the nearest value out of `to_max`. Both are at most 65535.
inline uint32_t rescale(uint32_t value, uint32_t from_max, uint32_t to_max) {
  return (value * to_max + from_max / 2) / from_max;
}

/// Sample `index` of a row whose samples have 1, 2, 4 or 8 bits, packed from the top bit down.
inline uint32_t packed_sample(const uint8_t* row, size_t index, int bits) {
  const size_t bit = index * bits;
  return row[bit / 8] >> (8 - bits - bit % 8) & ((1U << bits) - 1);
}

}  // namespace framelane::codecs
