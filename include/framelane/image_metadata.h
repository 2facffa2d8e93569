#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace framelane {

/// What an image file held beside its pixels. Decoders attach it and encoders write it back.
struct ImageMetadata {
  static constexpr std::string_view kAttachmentName = "image-metadata";

  std::string codec;          ///< Of the source file.
  std::vector<uint8_t> exif;  ///< From the TIFF header on, with the orientation of the pixels.
  std::vector<uint8_t> icc;
  std::vector<uint8_t> xmp;
  double dpi_x = 0;  ///< Zero when the file gave none.
  double dpi_y = 0;
};

}  // namespace framelane
