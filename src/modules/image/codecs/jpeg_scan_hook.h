#pragma once

#include <array>
#include <memory>
#include <optional>

#include "framelane/step.h"
#include "modules/image/codecs/jpeg_huffman.h"

struct jpeg_decompress_struct;

namespace framelane::codecs {

/// Puts a HuffmanScan in the place of libjpeg's entropy decoder, for the rest of one file. It does
/// nothing where libjpeg is installed without jpegint.h, the header that describes that place.
class ScanHook {
 public:
  /// `codec` has started on a file with one Huffman scan, which begins at `scan`.
  ScanHook(jpeg_decompress_struct& codec, Bytes scan, StepContext& context);
  ScanHook(const ScanHook&) = delete;
  ScanHook& operator=(const ScanHook&) = delete;

 private:
  Payload scratch_;
  std::array<std::unique_ptr<HuffmanTable>, 4> dc_tables_;
  std::array<std::unique_ptr<HuffmanTable>, 4> ac_tables_;
  std::optional<HuffmanScan> scan_;
};

}  // namespace framelane::codecs
