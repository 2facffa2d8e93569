// The rules on limits and metadata that every codec follows, on every device.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "framelane/image_metadata.h"
#include "framelane/step.h"

namespace framelane::codecs {

inline constexpr int64_t kDefaultMaxPixels = int64_t{1} << 29;

/// Throws Error E703 if a header claims more than `max_pixels`, or a side above kMaxImageSide.
void check_pixel_limit(int64_t width, int64_t height, int64_t max_pixels);

/// The attachment for a frame decoded from a file with `metadata`. `applied_orientation` is the
/// EXIF orientation that the decoder has undone: 1 if it left the pixels as they were stored.
std::shared_ptr<const ImageMetadata> metadata_attachment(ImageMetadata metadata,
                                                         int applied_orientation);

/// What to write beside `frame`'s pixels when they are stored as `stored`: nothing if `strip`.
/// An ICC profile for another colour space is left out, with a warning in `lost`. The EXIF block
/// states the frame's size.
ImageMetadata metadata_to_write(const FrameData& frame, PixelFormat stored, bool strip,
                                Diagnostics& lost);

inline bool has_resolution(const ImageMetadata& metadata) {
  return metadata.dpi_x > 0 && metadata.dpi_y > 0;
}

/// The whole number of dots per inch that gives `per_metre`, if there is one.
double dpi_from_per_metre(uint32_t per_metre);
uint32_t per_metre_from_dpi(double dpi);

enum class MetadataPart { Icc, Resolution, Exif, Xmp };

/// The warning that `part` is left out of an output. Each part has its own code, W701 to W704, so
/// that a repeated warning about one does not hide another.
Diagnostic lost_metadata(MetadataPart part, std::string_view reason);

/// For outputs other than PNG. Warns with W701 if `png_color` differs noticeably from sRGB, which
/// viewers assume, and there is no ICC profile to override it.
void warn_of_lost_png_color(const ImageMetadata& metadata, Diagnostics& lost);

/// Reports each of `warnings` under the frame's name.
void report_warnings(Diagnostics warnings, const FrameInfo& frame, StepContext& context);

}  // namespace framelane::codecs
