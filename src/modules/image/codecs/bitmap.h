// Black-and-white pictures at one bit a pixel, packed from the top bit down.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "framelane/image_view.h"
#include "framelane/memory.h"

namespace framelane::codecs {

/// What a set bit stands for.
enum class SetBit { Black, White };

inline size_t bitmap_row_bytes(size_t width) { return (width + 7) / 8; }

/// Rows of bitmap_row_bytes(), in which a set bit is black and spare bits are clear. In pooled
/// memory.
class Bitmap {
 public:
  explicit Bitmap(const ImageFormat& format)
      : size_(bitmap_row_bytes(format.width) * format.height),
        buffer_(host_pool().allocate(size_)) {}

  std::span<uint8_t> bytes() const { return {buffer_->data(), size_}; }

 private:
  size_t size_;
  std::shared_ptr<Buffer> buffer_;
};

/// Levels below 128 become black.
Bitmap threshold_to_bitmap(const ImageView& gray);
/// Nothing unless the picture is 8-bit grey and every level is 0 or 255.
std::optional<Bitmap> exact_bitmap(const ImageView& image);

/// Writes `count` levels, each 0 or 255. `bits` may be the last bytes of `levels`.
void unpack_bits(const uint8_t* bits, size_t count, SetBit set_bit, uint8_t* levels);
/// Fills `gray` from rows of bitmap_row_bytes().
void unpack_bitmap(const uint8_t* bits, SetBit set_bit, const ImageView& gray);

}  // namespace framelane::codecs
