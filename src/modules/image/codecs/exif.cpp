#include "modules/image/codecs/exif.h"

#include <algorithm>
#include <optional>

#include "modules/image/codecs/bytes.h"

namespace framelane::codecs {
namespace {

constexpr uint32_t kOrientationTag = 0x0112;
constexpr uint32_t kLongType = 4;
constexpr size_t kEntryBytes = 12;

struct Field {
  size_t offset;
  size_t size;
  ByteOrder order;
};

std::optional<Field> find_orientation(Bytes exif) {
  if (!has_text(exif, "II") && !has_text(exif, "MM")) return std::nullopt;
  const ByteOrder order = exif[0] == 'I' ? ByteOrder::Little : ByteOrder::Big;
  const size_t directory = load_uint(exif, 4, 4, order);
  const size_t entries = load_uint(exif, directory, 2, order);
  for (size_t i = 0; i < entries; ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    if (entry + kEntryBytes > exif.size()) break;
    if (load_uint(exif, entry, 2, order) != kOrientationTag) continue;
    // The standard asks for a short, but some cameras write a long.
    const size_t size = load_uint(exif, entry + 2, 2, order) == kLongType ? 4 : 2;
    return Field{entry + 8, size, order};
  }
  return std::nullopt;
}

}  // namespace

int exif_orientation(Bytes exif) {
  const auto field = find_orientation(exif);
  const uint32_t value = field ? load_uint(exif, field->offset, field->size, field->order) : 1;
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

void reset_exif_orientation(std::span<uint8_t> exif) {
  const auto field = find_orientation(exif);
  if (!field) return;
  const std::span<uint8_t> value = exif.subspan(field->offset, field->size);
  std::ranges::fill(value, 0);
  (field->order == ByteOrder::Little ? value.front() : value.back()) = 1;
}

Bytes without_exif_prefix(Bytes block) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  return has_text(block, kPrefix) ? block.subspan(kPrefix.size()) : block;
}

}  // namespace framelane::codecs
