// The marker segments of a JPEG file, read and written with no codec library, so that the CPU and
// GPU codecs agree on everything but the pixels.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "framelane/diagnostic.h"
#include "framelane/image_metadata.h"

namespace framelane::codecs {

/// What a JPEG file says ahead of its first scan.
struct JpegHeader {
  int width = 0;  ///< As stored, before any orientation is applied. Never zero.
  int height = 0;
  int components = 0;  ///< From 1 to 4.
  int precision = 0;   ///< Bits in a sample.
  bool progressive = false;
  bool arithmetic = false;
  bool lossless = false;
  /// False for RGB, CMYK and YCCK, by libjpeg's rules.
  bool is_ycbcr_or_gray = false;
  /// Motion-JPEG frames leave the standard tables out.
  bool has_huffman_tables = false;
  std::array<uint8_t, 4> h_sampling{};  ///< From 1 to 4 for each component, then zeros.
  std::array<uint8_t, 4> v_sampling{};
  int orientation = 1;     ///< EXIF's, from 1 to 8.
  ImageMetadata metadata;  ///< As in the file; see metadata_attachment().
  size_t scan_offset = 0;  ///< Of the first scan's entropy-coded data.
};

/// Nothing if `file` is no JPEG, or its header is damaged or cut short. Bad input never throws.
std::optional<JpegHeader> read_jpeg_header(std::span<const uint8_t> file);

/// Whether an end-of-image marker follows the scan data. Anything may follow that marker. Takes
/// constant time when it is the last thing in the file.
bool has_jpeg_end(std::span<const uint8_t> file, const JpegHeader& header);

/// The JFIF, EXIF, ICC and XMP segments that go right after the start-of-image marker. Adds a
/// warning to `lost` for each thing that does not fit.
std::vector<uint8_t> jpeg_header_segments(const ImageMetadata& metadata, Diagnostics& lost);

/// A grey or YCbCr file up to `header.scan_offset`, with `metadata` in place of its own.
std::vector<uint8_t> jpeg_header_with(std::span<const uint8_t> file, const ImageMetadata& metadata,
                                      Diagnostics& lost);

}  // namespace framelane::codecs
