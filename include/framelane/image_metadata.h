#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace framelane {

/// How a PNG file describes its colours without a profile. Numbers are in units of 1/100,000.
struct PngColor {
  std::optional<uint32_t> gamma;  ///< `gAMA`.
  /// `cHRM`: x and y of white, red, green and blue.
  std::optional<std::array<uint32_t, 8>> chromaticities;
  std::optional<uint8_t> srgb_intent;  ///< `sRGB`, which overrides the other two.
};

/// How a file stored its pixels, where the decoded format does not tell.
enum class StoredAs { Decoded, Bilevel, GrayAlpha, Palette };

/// What an image file held beside its pixels. Decoders attach it and encoders write it back.
struct ImageMetadata {
  static constexpr std::string_view kAttachmentName = "image-metadata";

  std::string codec;          ///< Of the source file.
  std::vector<uint8_t> exif;  ///< From the TIFF header on, with the orientation of the pixels.
  std::vector<uint8_t> icc;
  std::vector<uint8_t> xmp;
  double dpi_x = 0;  ///< Zero when the file gave none.
  double dpi_y = 0;
  PngColor png_color;
  /// Encoders write a Bilevel picture with one bit a pixel, as long as it is all black and white.
  StoredAs stored_as = StoredAs::Decoded;
};

}  // namespace framelane
