#include "modules/image/codecs/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "modules/image/codecs/bytes.h"
#include "modules/image/codecs/exif.h"

namespace framelane::codecs {
namespace {

constexpr double kMetresPerInch = 0.0254;
constexpr size_t kIccColorSpaceOffset = 16;
constexpr const char* kStripFix =
    "set metadata=strip on the writer to leave metadata out on purpose";

/// The tolerances are libpng's: 5% of the gamma, and 0.01 in each coordinate.
bool looks_like_srgb(const PngColor& color) {
  constexpr int64_t kGamma = 45'455;
  constexpr std::array<int64_t, 8> kChromaticities{31'270, 32'900, 64'000, 33'000,
                                                   30'000, 60'000, 15'000, 6'000};
  if (color.srgb_intent) return true;
  if (color.gamma && std::abs(*color.gamma - kGamma) > kGamma / 20) return false;
  const auto is_near = [](int64_t a, int64_t b) { return std::abs(a - b) <= 1'000; };
  return !color.chromaticities ||
         std::ranges::equal(*color.chromaticities, kChromaticities, is_near);
}

}  // namespace

void check_pixel_limit(int64_t width, int64_t height, int64_t max_pixels) {
  if (width > kMaxImageSide || height > kMaxImageSide) {
    throw Error("E703",
                fmt::format("the header claims {}x{} pixels; the limit is {} a side, whatever "
                            "max_pixels ({}) allows",
                            width, height, kMaxImageSide, max_pixels),
                "check that the file is not damaged, or cut the picture into tiles");
  }
  if (width * height > max_pixels) {
    throw Error("E703",
                fmt::format("the header claims {}x{} = {} pixels; the limit is max_pixels={}",
                            width, height, width * height, max_pixels),
                "if you trust the file, raise max_pixels on the reader or the decoder");
  }
}

std::shared_ptr<const ImageMetadata> metadata_attachment(ImageMetadata metadata,
                                                         int applied_orientation) {
  if (applied_orientation != 1) {
    reset_exif_orientation(metadata.exif);
    reset_xmp_orientation(metadata.xmp);
  }
  if (swaps_sides(applied_orientation)) std::swap(metadata.dpi_x, metadata.dpi_y);
  return std::make_shared<const ImageMetadata>(std::move(metadata));
}

ImageMetadata metadata_to_write(const FrameData& frame, PixelFormat stored, bool strip,
                                Diagnostics& lost) {
  const auto* attached = frame.find<ImageMetadata>();
  if (strip || attached == nullptr) return {};
  ImageMetadata metadata = *attached;
  const ImageFormat format = frame.payload.image().format;
  set_exif_size(metadata.exif, format.width, format.height);
  const bool gray = info(stored).model == ColorModel::Gray;
  if (!metadata.icc.empty() &&
      !has_text(metadata.icc, gray ? "GRAY" : "RGB ", kIccColorSpaceOffset)) {
    metadata.icc.clear();
    lost.push_back(lost_metadata(
        MetadataPart::Icc, fmt::format("it does not describe {} pixels", gray ? "grey" : "RGB")));
  }
  return metadata;
}

double dpi_from_per_metre(uint32_t per_metre) {
  const double dpi = per_metre * kMetresPerInch;
  return per_metre_from_dpi(std::round(dpi)) == per_metre ? std::round(dpi) : dpi;
}

uint32_t per_metre_from_dpi(double dpi) {
  return static_cast<uint32_t>(std::lround(std::min<double>(dpi / kMetresPerInch, INT32_MAX)));
}

Diagnostic lost_metadata(MetadataPart part, std::string_view reason) {
  static constexpr std::array kNames{"ICC profile", "resolution", "EXIF data", "XMP data"};
  const auto index = static_cast<size_t>(part);
  return {.severity = Severity::Warning,
          .code = fmt::format("W{}", 701 + index),
          .message = fmt::format("the {} is left out of the output: {}", kNames[index], reason),
          .fix = kStripFix};
}

void warn_of_lost_png_color(const ImageMetadata& metadata, Diagnostics& lost) {
  if (!metadata.icc.empty() || looks_like_srgb(metadata.png_color)) return;
  lost.push_back({.severity = Severity::Warning,
                  .code = "W701",
                  .message = "the PNG's gamma and chromaticities are left out of the output: they "
                             "differ from sRGB, so the picture may look different",
                  .fix = fmt::format("write PNG, or {}", kStripFix)});
}

void report_warnings(Diagnostics warnings, const FrameInfo& frame, StepContext& context) {
  for (Diagnostic& warning : warnings) {
    warning.location.path = describe(frame);
    context.report(std::move(warning));
  }
}

}  // namespace framelane::codecs
