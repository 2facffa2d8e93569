// Decoding a picture as ImageDecode does, into memory that the sanitizer can watch.
#pragma once

#include <vector>

#include "modules/image/codecs/codec.h"
#include "support/recording_context.h"

namespace framelane::fuzz {

/// Keeps one input to a few milliseconds.
inline constexpr int64_t kMostPixels = 1 << 13;

/// Gives each payload a heap block of its exact size, where a pool would leave slack around it.
class ExactContext final : public testing::RecordingContext {
 public:
  /// New memory is full of `filler`.
  explicit ExactContext(uint8_t filler = 0) : filler_(filler) {}
  Payload allocate(Format format, MemoryType memory) override;

 private:
  uint8_t filler_;
};

struct Picture {
  Payload pixels;  ///< As stored, with no padding.
  int orientation = 1;
  ImageMetadata metadata;

  std::span<const uint8_t> samples() const {
    return {pixels.buffer->data(), pixels.buffer->size()};
  }
};

/// JPEG is decoded at 1/`reduction` of its size. Throws Error, also for HEIF, which libheif parses.
Picture decode(codecs::Bytes file, int reduction = 1, uint8_t filler = 0);

}  // namespace framelane::fuzz
