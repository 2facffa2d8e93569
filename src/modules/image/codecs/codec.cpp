#include "modules/image/codecs/codec.h"

#include <fmt/core.h>

#include <algorithm>

#include "modules/image/codecs/exif.h"
#include "modules/image/codecs/policy.h"

namespace framelane::codecs {
namespace {

void lose(const EncodeJob& job, MetadataPart part) {
  job.warnings.push_back(
      lost_metadata(part, fmt::format("{} output has no place for it", job.format_name)));
}

}  // namespace

ImageView DecodeJob::allocate(PixelFormat format, int64_t width, int64_t height) {
  if (width < 1 || height < 1) throw_damaged(fmt::format("its size is {}x{}", width, height));
  check_pixel_limit(width, height, options.max_pixels);
  pixels = context.allocate(ImageFormat{format, static_cast<int>(width), static_cast<int>(height)},
                            MemoryType::Host);
  return pixels.image();
}

void DecodeJob::set_exif(Bytes block) {
  metadata.exif = copy_of(without_exif_prefix(block));
  orientation = exif_orientation(metadata.exif);
}

void DecodeJob::warn_of_more(std::string_view unit, std::string_view fix) {
  warnings.push_back(
      {.severity = Severity::Warning,
       .code = "W700",
       .message = fmt::format("the {} file has more than one {}; only the first is decoded",
                              format_name, unit),
       .fix = fix.empty()
                  ? fmt::format("split it into a file for each {} to process them all", unit)
                  : std::string(fix)});
}

void DecodeJob::throw_damaged(std::string_view detail) const {
  throw Error("E701", fmt::format("the {} file is damaged or truncated: {}", format_name, detail),
              "copy or export the file again");
}

void DecodeJob::throw_unsupported(std::string_view variant) {
  throw Error("E702", fmt::format("cannot decode {}", variant),
              "convert the file to PNG, 8-bit JPEG, WebP, BMP, PNM, or TIFF of up to 16 bits");
}

void EncodeJob::lose_resolution() const {
  if (has_resolution(metadata)) lose(*this, MetadataPart::Resolution);
}

void EncodeJob::lose_exif() const {
  if (!metadata.exif.empty()) lose(*this, MetadataPart::Exif);
}

void EncodeJob::lose_color_and_xmp() const {
  warn_of_lost_png_color(metadata, warnings);
  if (!metadata.icc.empty()) lose(*this, MetadataPart::Icc);
  if (!metadata.xmp.empty()) lose(*this, MetadataPart::Xmp);
}

void EncodeJob::check_sides(int longest) const {
  if (std::max(image.format.width, image.format.height) <= longest) return;
  throw Error("E704",
              fmt::format("the picture is {}x{}, but {} holds at most {} pixels a side",
                          image.format.width, image.format.height, format_name, longest),
              "resize it, or write PNG or TIFF");
}

void EncodeJob::throw_failed(std::string_view detail) const {
  throw Error(
      "E704",
      fmt::format("cannot encode {} as {}: {}", to_string(image.format), format_name, detail),
      "write another format, or a smaller picture");
}

}  // namespace framelane::codecs
