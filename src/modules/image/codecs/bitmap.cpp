#include "modules/image/codecs/bitmap.h"

#include <array>
#include <bit>
#include <cstring>

namespace framelane::codecs {
namespace {

// Eight levels at a time, as one word.
constexpr uint64_t kLowBits = 0x0101010101010101;
/// Multiplying by this gathers the low bit of each byte in the top byte, the first one highest.
constexpr uint64_t kGather =
    std::endian::native == std::endian::little ? 0x8040201008040201 : 0x0102040810204080;

constexpr auto kLevelsOfBits = [] {
  std::array<std::array<uint8_t, 8>, 256> table{};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    for (size_t i = 0; i < 8; ++i) table[bits][i] = (bits << i & 0x80) != 0 ? 255 : 0;
  }
  return table;
}();

/// Returns whether every level was 0 or 255.
bool pack_levels(const uint8_t* levels, size_t count, uint8_t* bits) {
  uint64_t uneven = 0;  // A byte is 0 or 255 when each of its bits equals the next.
  const auto pack = [&](size_t byte, size_t level_count) {
    uint64_t word = ~uint64_t{0};
    std::memcpy(&word, levels + 8 * byte, level_count);
    uneven |= word ^ word >> 1;
    bits[byte] = (~word >> 7 & kLowBits) * kGather >> 56;
  };
#pragma GCC unroll 4
  for (size_t byte = 0; byte < count / 8; ++byte) pack(byte, 8);
  if (count % 8 != 0) pack(count / 8, count % 8);
  return (uneven & kLowBits * 0x7F) == 0;
}

bool pack_row(const ImageView& gray, int y, const Bitmap& bitmap) {
  const size_t width = gray.format.width;
  return pack_levels(gray.planes[0].row(y), width, &bitmap.bytes()[y * bitmap_row_bytes(width)]);
}

}  // namespace

Bitmap threshold_to_bitmap(const ImageView& gray) {
  Bitmap bitmap(gray.format);
  for (int y = 0; y < gray.format.height; ++y) pack_row(gray, y, bitmap);
  return bitmap;
}

std::optional<Bitmap> exact_bitmap(const ImageView& image) {
  if (image.format.pixels != PixelFormat::Gray) return std::nullopt;
  Bitmap bitmap(image.format);
  for (int y = 0; y < image.format.height; ++y) {
    if (!pack_row(image, y, bitmap)) return std::nullopt;
  }
  return bitmap;
}

void unpack_bits(const uint8_t* bits, size_t count, SetBit set_bit, uint8_t* levels) {
  const uint8_t flip = set_bit == SetBit::Black ? 0xFF : 0;
  const auto unpack = [&](size_t byte, size_t level_count) {
    std::memcpy(levels + 8 * byte, kLevelsOfBits[bits[byte] ^ flip].data(), level_count);
  };
#pragma GCC unroll 4
  for (size_t byte = 0; byte < count / 8; ++byte) unpack(byte, 8);
  if (count % 8 != 0) unpack(count / 8, count % 8);
}

void unpack_bitmap(const uint8_t* bits, SetBit set_bit, const ImageView& gray) {
  const size_t row_bytes = bitmap_row_bytes(gray.format.width);
  for (int y = 0; y < gray.format.height; ++y) {
    unpack_bits(bits + y * row_bytes, gray.format.width, set_bit, gray.planes[0].row(y));
  }
}

}  // namespace framelane::codecs
