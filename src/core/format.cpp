#include "framelane/format.h"

#include <algorithm>

namespace framelane {
namespace {

/// Saturates, so that an absurd shape is too large for any buffer instead of wrapping round.
size_t times(size_t a, size_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

struct PackedBytes {
  size_t operator()(std::monostate /*empty*/) const { return 0; }
  size_t operator()(const EncodedFormat& encoded) const { return encoded.size; }
  size_t operator()(const ImageFormat& image) const { return image.packed_bytes(); }
  size_t operator()(const TensorFormat& tensor) const {
    size_t bytes = size_of(tensor.element);
    for (const int64_t extent : tensor.shape) bytes = times(bytes, extent);
    return bytes;
  }
  size_t operator()(const AudioFormat& audio) const {
    return times(times(audio.samples, audio.channels), size_of(audio.element));
  }
  size_t operator()(const RecordsFormat& records) const {
    if (!records.layout) return 0;
    const size_t header = records.has_header ? RecordsFormat::kHeaderBytes : 0;
    return header + std::min(times(records.count, records.layout->size), SIZE_MAX - header);
  }
};

}  // namespace

std::string_view to_string(FrameKind kind) {
  constexpr std::string_view kNames[] = {"empty", "encoded", "image", "tensor", "audio", "records"};
  return kNames[static_cast<size_t>(kind)];
}

size_t size_of(ElementType element) {
  constexpr size_t kSizes[] = {1, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<size_t>(element)];
}

size_t packed_bytes(const Format& format) { return std::visit(PackedBytes{}, format); }

}  // namespace framelane
