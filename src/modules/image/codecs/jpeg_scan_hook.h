#pragma once

#include <memory>

#include "framelane/step.h"
#include "modules/image/codecs/bytes.h"

struct jpeg_decompress_struct;

namespace framelane::codecs {

/// Takes the place of libjpeg's entropy decoder and inverse DCT, for the rest of one file. It does
/// nothing where libjpeg is installed without jpegint.h, the header that describes that place,
/// where the scale is not a power of two, or where libjpeg's transform is the faster.
class ScanHook {
 public:
  /// `codec` has started on a file with one Huffman scan, which begins at `scan`.
  ScanHook(jpeg_decompress_struct& codec, Bytes scan, StepContext& context);
  ~ScanHook();
  ScanHook(const ScanHook&) = delete;
  ScanHook& operator=(const ScanHook&) = delete;

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace framelane::codecs
