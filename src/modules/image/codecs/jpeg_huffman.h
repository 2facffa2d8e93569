#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "modules/image/codecs/bytes.h"

namespace framelane::codecs {

/// One of a JPEG file's Huffman tables, arranged to decode two coefficients in most look-ups.
class HuffmanTable {
 public:
  static constexpr int kLookupBits = 11;

  /// A code, whose value follows it in the stream, and perhaps a whole coefficient that leads it.
  struct Entry {
    uint8_t bits = 0;  ///< Of everything. Zero where no code fits in the look-up.
    uint8_t value_bits = 0;
    uint8_t advance = 0;  ///< In zigzag order, lead included. Past any block for an end of block.
    uint8_t lead_advance = 1;
    uint8_t lead_bits = 0;  ///< Zero if there is no lead; the next coefficient is then set to zero.
    int16_t lead_value = 0;
  };

  /// `counts[n]` codes have n + 1 bits. The table is one that libjpeg has checked.
  HuffmanTable(std::span<const uint8_t, 16> counts, std::span<const uint8_t, 256> symbols, bool dc);

  /// `stream` has the next bits at its top.
  const Entry& look_up(uint64_t stream) const { return entries_[stream >> (64 - kLookupBits)]; }
  /// For what look_up() misses. The entry is empty too if the stream holds no code.
  Entry find_long_code(uint64_t stream) const;

 private:
  void add_leads();

  std::array<Entry, 1 << kLookupBits> entries_;
  std::array<uint8_t, 256> symbols_{};
  /// By length: one past the last code, and what takes a code to its place in `symbols_`.
  std::array<int, 17> code_ends_{};
  std::array<int, 17> symbol_offsets_{};
};

/// Decodes a sequential Huffman scan, the bulk of decoding a photo. It gives libjpeg's coefficients
/// at about twice its speed, since it has the whole scan at hand and need not look for markers.
class HuffmanScan {
 public:
  /// How a block of each minimum coded unit is coded.
  struct BlockCoding {
    const HuffmanTable* dc = nullptr;
    const HuffmanTable* ac = nullptr;
    int component = 0;  ///< Below 4.
  };

  enum class Status { Ok, EndsEarly, BadCode };

  /// More than a unit of ten blocks can consume, so that the end is checked only between units.
  static constexpr size_t kPadding = 4096;

  /// `data` starts at the scan. `scratch` has kPadding more bytes, and outlives this object.
  /// `restart_interval` is in units, and zero for none.
  HuffmanScan(Bytes data, std::span<uint8_t> scratch, std::vector<BlockCoding> unit,
              unsigned restart_interval);

  /// Sets the next unit's coefficients in zeroed blocks of BlockGroups. Not to be called again
  /// after a failure.
  Status decode_unit(int16_t* const* blocks);

  /// The top `count` bits of `bits` are the next in the stream, and `next` has those after them.
  struct Cursor {
    const uint8_t* next = nullptr;
    uint64_t bits = 0;
    unsigned count = 0;
  };

 private:
  void remove_stuffing(Bytes data, uint8_t* to);
  bool start_interval();

  std::vector<BlockCoding> unit_;
  unsigned restart_interval_;
  std::vector<const uint8_t*> bounds_;  ///< Of the restart intervals, in the scratch memory.
  size_t intervals_started_ = 0;
  unsigned units_left_ = 0;
  std::array<int16_t, 4> last_dc_{};
  Cursor cursor_;
};

}  // namespace framelane::codecs
