#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/enum_set.h"

namespace framelane {

/// 16-bit samples are in host byte order. Alpha is straight, not premultiplied.
enum class PixelFormat {
  Gray,
  Gray16,
  Rgb,
  Bgr,
  Rgba,
  Bgra,
  Rgb48,
  Rgba64,
  Yuv444p,
  Yuv420p,
  Nv12,
  P010,  ///< NV12's layout with 10 bits at the top of each 16.
  Yuyv,
  Uyvy,
  BayerBggr,
  BayerGbrg,
  BayerGrbg,
  BayerRggb,
  Yuv420p10,  ///< 10 bits at the bottom of each 16.
  Yuv422p,
};

using PixelFormatSet = EnumSet<PixelFormat>;

enum class ColorModel { Gray, Rgb, Yuv, Bayer };
enum class ColorMatrix { Bt601, Bt709, Bt2020 };
enum class ColorRange { Full, Limited };
/// How levels stand for light. The two of high dynamic range come with BT.2020's primaries.
enum class ColorTransfer { Sdr, Pq, Hlg };

inline constexpr int kMaxPlanes = 3;
/// No image is wider or taller, so coordinates are exact in a float.
inline constexpr int kMaxImageSide = 1 << 20;

/// A plane is a grid of elements, each of `samples` samples. An element covers 2^shift pixels in
/// each direction (a YUYV element is two pixels wide); odd sizes round up.
struct PlaneLayout {
  int samples = 1;
  int shift_x = 0;
  int shift_y = 0;
};

struct PixelFormatInfo {
  PixelFormat format;
  std::string_view name;
  ColorModel model;
  int channels;  ///< Of a whole pixel, alpha included; 3 for YUV and Bayer.
  int bits;      ///< Significant bits in a sample: 8, 10 or 16.
  int plane_count;
  std::array<PlaneLayout, kMaxPlanes> planes;
  int unused_low_bits = 0;  ///< Below the significant ones.

  int sample_bytes() const { return bits > 8 ? 2 : 1; }
  bool has_alpha() const { return channels == 4; }
  /// Whether every pixel stores every one of its channels.
  bool is_fully_sampled() const {
    return model != ColorModel::Bayer && planes[0].shift_x == 0 && planes[1].shift_x == 0;
  }
};

const PixelFormatInfo& info(PixelFormat format);
std::string_view to_string(PixelFormat format);
/// Takes any letter case, and common other names such as `grey`, `i420` and `rgb24`.
std::optional<PixelFormat> parse_pixel_format(std::string_view name);
PixelFormatSet all_pixel_formats();
/// The names of `formats`, with `separator` between them.
std::string to_string(PixelFormatSet formats, std::string_view separator);
/// The member of `accepted` that loses least of `format`. `accepted` is not empty.
PixelFormat nearest_format(PixelFormat format, PixelFormatSet accepted);

std::string_view to_string(ColorMatrix matrix);
std::string_view to_string(ColorRange range);
std::string_view to_string(ColorTransfer transfer);

struct ImageFormat {
  PixelFormat pixels = PixelFormat::Rgb;
  int width = 0;
  int height = 0;
  ColorMatrix matrix = ColorMatrix::Bt601;  ///< Meaningful for YUV only.
  ColorRange range = ColorRange::Full;      ///< Meaningful for YUV only.
  ColorTransfer transfer = ColorTransfer::Sdr;

  bool operator==(const ImageFormat&) const = default;

  /// Elements across and down a plane.
  int plane_width(int plane) const;
  int plane_height(int plane) const;
  size_t row_bytes(int plane) const;
  /// The size of all planes with no padding.
  size_t packed_bytes() const;
};

/// For example `1920x1080 nv12`.
std::string to_string(const ImageFormat& format);

}  // namespace framelane
