#include "modules/image/codecs/policy.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "modules/image/codecs/bytes.h"
#include "modules/image/codecs/exif.h"

namespace framelane::codecs {
namespace {

constexpr size_t kIccColorSpaceOffset = 16;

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
  const bool gray = info(stored).model == ColorModel::Gray;
  if (!metadata.icc.empty() &&
      !has_text(metadata.icc, gray ? "GRAY" : "RGB ", kIccColorSpaceOffset)) {
    metadata.icc.clear();
    lost.push_back(lost_metadata(
        MetadataPart::Icc, fmt::format("it does not describe {} pixels", gray ? "grey" : "RGB")));
  }
  return metadata;
}

Diagnostic lost_metadata(MetadataPart part, std::string_view reason) {
  static constexpr std::array kNames{"ICC profile", "resolution", "EXIF data", "XMP data"};
  const auto index = static_cast<size_t>(part);
  return {.severity = Severity::Warning,
          .code = fmt::format("W{}", 701 + index),
          .message = fmt::format("the {} is left out of the output: {}", kNames[index], reason),
          .fix = "set metadata=strip on the writer to leave metadata out on purpose"};
}

void report_warnings(Diagnostics warnings, const FrameInfo& frame, StepContext& context) {
  for (Diagnostic& warning : warnings) {
    warning.location.path = describe(frame);
    context.report(std::move(warning));
  }
}

}  // namespace framelane::codecs
