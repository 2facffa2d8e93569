// Reading and writing the integers and signatures of file headers.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace framelane::codecs {

using Bytes = std::span<const uint8_t>;

enum class ByteOrder { Little, Big };

/// The unsigned integer of `size` bytes (up to 4) at `offset`, or zero if it is not all there.
inline uint32_t load_uint(Bytes bytes, size_t offset, size_t size, ByteOrder order) {
  if (offset > bytes.size() || bytes.size() - offset < size) return 0;
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | bytes[offset + (order == ByteOrder::Big ? i : size - 1 - i)];
  }
  return value;
}

/// Overwrites all of `field`, which has up to 4 bytes.
inline void store_uint(std::span<uint8_t> field, size_t value, ByteOrder order) {
  for (size_t i = 0; i < field.size(); ++i) {
    field[order == ByteOrder::Big ? field.size() - 1 - i : i] =
        static_cast<uint8_t>(value >> 8 * i);
  }
}

inline void append_uint(std::vector<uint8_t>& out, size_t value, size_t size, ByteOrder order) {
  for (size_t i = 0; i < size; ++i) {
    out.push_back(static_cast<uint8_t>(value >> 8 * (order == ByteOrder::Big ? size - 1 - i : i)));
  }
}

inline bool has_text(Bytes bytes, std::string_view text, size_t offset = 0) {
  return bytes.size() >= offset + text.size() &&
         std::memcmp(bytes.data() + offset, text.data(), text.size()) == 0;
}

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::vector<uint8_t> copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace framelane::codecs
