#include "framelane/pixel_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/pixel_format_aliases.h"
#include "core/text.h"

namespace framelane {
namespace {

using enum PixelFormat;

constexpr PixelFormatInfo kFormats[] = {
    {Gray, "gray", ColorModel::Gray, 1, 8, 1, {{{1}}}},
    {Gray16, "gray16", ColorModel::Gray, 1, 16, 1, {{{1}}}},
    {Rgb, "rgb", ColorModel::Rgb, 3, 8, 1, {{{3}}}},
    {Bgr, "bgr", ColorModel::Rgb, 3, 8, 1, {{{3}}}},
    {Rgba, "rgba", ColorModel::Rgb, 4, 8, 1, {{{4}}}},
    {Bgra, "bgra", ColorModel::Rgb, 4, 8, 1, {{{4}}}},
    {Rgb48, "rgb48", ColorModel::Rgb, 3, 16, 1, {{{3}}}},
    {Rgba64, "rgba64", ColorModel::Rgb, 4, 16, 1, {{{4}}}},
    {Yuv444p, "yuv444p", ColorModel::Yuv, 3, 8, 3, {{{1}, {1}, {1}}}},
    {Yuv420p, "yuv420p", ColorModel::Yuv, 3, 8, 3, {{{1}, {1, 1, 1}, {1, 1, 1}}}},
    {Nv12, "nv12", ColorModel::Yuv, 3, 8, 2, {{{1}, {2, 1, 1}}}},
    {P010, "p010", ColorModel::Yuv, 3, 10, 2, {{{1}, {2, 1, 1}}}, 6},
    {Yuyv, "yuyv", ColorModel::Yuv, 3, 8, 1, {{{4, 1, 0}}}},
    {Uyvy, "uyvy", ColorModel::Yuv, 3, 8, 1, {{{4, 1, 0}}}},
    {BayerBggr, "bayer_bggr", ColorModel::Bayer, 3, 8, 1, {{{1}}}},
    {BayerGbrg, "bayer_gbrg", ColorModel::Bayer, 3, 8, 1, {{{1}}}},
    {BayerGrbg, "bayer_grbg", ColorModel::Bayer, 3, 8, 1, {{{1}}}},
    {BayerRggb, "bayer_rggb", ColorModel::Bayer, 3, 8, 1, {{{1}}}},
    {Yuv420p10, "yuv420p10", ColorModel::Yuv, 3, 10, 3, {{{1}, {1, 1, 1}, {1, 1, 1}}}},
    {Yuv422p, "yuv422p", ColorModel::Yuv, 3, 8, 3, {{{1}, {1, 1, 0}, {1, 1, 0}}}},
};
static_assert(std::size(kFormats) == static_cast<size_t>(Yuv422p) + 1);

/// How often the number of chroma samples is halved: once in 4:2:2, twice in 4:2:0.
int chroma_halvings(const PixelFormatInfo& format) {
  const PlaneLayout& last = format.planes[format.plane_count - 1];
  return format.model == ColorModel::Bayer ? 2 : last.shift_x + last.shift_y;
}

/// Ranks what a conversion throws away, and then what it adds for nothing.
int conversion_loss(const PixelFormatInfo& from, const PixelFormatInfo& to) {
  int loss = 0;
  if (from.channels > 1 && to.channels == 1) loss += 1000;
  if (to.model == ColorModel::Bayer) loss += 500;
  if (from.has_alpha() && !to.has_alpha()) loss += 200;
  const int halvings = chroma_halvings(to) - chroma_halvings(from);
  if (halvings > 0) loss += 100 + 10 * halvings;
  if (to.bits < from.bits) loss += 50 + from.bits - to.bits;
  if (to.channels > from.channels) loss += from.channels == 1 ? 60 : 20;
  if (to.bits > from.bits) loss += 10;
  if (halvings < 0) loss -= 2 * halvings;
  if (to.model != (from.model == ColorModel::Yuv ? ColorModel::Yuv : ColorModel::Rgb)) loss += 1;
  return loss;
}

int shifted_up(int size, int shift) { return (size + (1 << shift) - 1) >> shift; }

}  // namespace

const PixelFormatInfo& info(PixelFormat format) { return kFormats[static_cast<size_t>(format)]; }

std::string_view to_string(PixelFormat format) { return info(format).name; }

std::optional<PixelFormat> parse_pixel_format(std::string_view name) {
  const std::string lowered = lower_case(name);
  for (const PixelFormatInfo& format : kFormats) {
    if (format.name == lowered) return format.format;
  }
  for (const auto& [other_name, format] : kPixelFormatAliases) {
    if (other_name == lowered) return format;
  }
  return std::nullopt;
}

PixelFormatSet all_pixel_formats() {
  PixelFormatSet all;
  for (const PixelFormatInfo& format : kFormats) all.insert(format.format);
  return all;
}

std::string to_string(PixelFormatSet formats, std::string_view separator) {
  std::string text;
  for (const PixelFormat format : formats.values()) {
    if (!text.empty()) text += separator;
    text += to_string(format);
  }
  return text;
}

PixelFormat nearest_format(PixelFormat format, PixelFormatSet accepted) {
  if (accepted.contains(format)) return format;
  return std::ranges::min(accepted.values(), {}, [&](PixelFormat candidate) {
    return conversion_loss(info(format), info(candidate));
  });
}

std::string_view to_string(ColorMatrix matrix) {
  constexpr std::string_view kNames[] = {"bt601", "bt709", "bt2020"};
  return kNames[static_cast<size_t>(matrix)];
}

std::string_view to_string(ColorRange range) {
  return range == ColorRange::Full ? "full" : "limited";
}

std::string_view to_string(ColorTransfer transfer) {
  constexpr std::string_view kNames[] = {"sdr", "pq", "hlg"};
  return kNames[static_cast<size_t>(transfer)];
}

int ImageFormat::plane_width(int plane) const {
  return shifted_up(width, info(pixels).planes[plane].shift_x);
}

int ImageFormat::plane_height(int plane) const {
  return shifted_up(height, info(pixels).planes[plane].shift_y);
}

size_t ImageFormat::row_bytes(int plane) const {
  const PixelFormatInfo& layout = info(pixels);
  return static_cast<size_t>(plane_width(plane)) * layout.planes[plane].samples *
         layout.sample_bytes();
}

size_t ImageFormat::packed_bytes() const {
  size_t total = 0;
  for (int plane = 0; plane < info(pixels).plane_count; ++plane) {
    total += row_bytes(plane) * plane_height(plane);
  }
  return total;
}

std::string to_string(const ImageFormat& format) {
  return fmt::format("{}x{} {}", format.width, format.height, to_string(format.pixels));
}

}  // namespace framelane
