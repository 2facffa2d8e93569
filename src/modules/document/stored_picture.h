#pragma once

#include "framelane/image_metadata.h"
#include "framelane/step.h"
#include "modules/image/codecs/bytes.h"

namespace framelane::document {

/// How to read the bare data of a picture, as a PDF or a renderer holds it.
struct StoredPicture {
  enum class Coding {
    Samples,  ///< Rows start on whole bytes; 16-bit samples are big-endian.
    Jpeg,
    Group4,
    Group3,
    Group3TwoDimensional,
    Huffman,  ///< Group 3 with no line ends, and rows that start on whole bytes.
  };

  Coding coding = Coding::Samples;
  int width = 0;
  int height = 0;
  int components = 1;
  int bits = 8;
  /// For one component. In fax codings, zero is what the codes call white.
  bool zero_is_white = false;
  std::vector<uint8_t> palette;  ///< RGB triples.
  int orientation = 1;           ///< EXIF's.
  ImageMetadata metadata;        ///< The resolution, as stored, and the ICC profile.

  uint64_t sample_bytes() const {
    return (uint64_t{1} * width * components * bits + 7) / 8 * height;
  }
};

/// Puts `data`, unchanged, in a file that the decoders take: JPEG, or else TIFF. The file is empty
/// if JPEG data is not the grey or YCbCr picture that `picture` describes.
Payload wrap_picture(const StoredPicture& picture, codecs::Bytes data, StepContext& context);

}  // namespace framelane::document
