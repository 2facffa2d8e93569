#include "modules/image/codecs/jpeg_huffman.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include "modules/image/codecs/jpeg_idct.h"

namespace framelane::codecs {
namespace {

using Entry = HuffmanTable::Entry;
using Cursor = HuffmanScan::Cursor;

constexpr unsigned kLastCoefficient = 63;
constexpr uint8_t kEndOfBlock = 64;
constexpr uint8_t kSixteenZeros = 0xF0;
constexpr uint8_t kFirstRestartMarker = 0xD0;

/// By zigzag order. As in libjpeg, a run that overshoots goes to the last place.
constexpr auto kPlaces = [] {
  std::array<uint16_t, 256> places{};
  places.fill(BlockGroup::place(7, 7));
  size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int step = 0; step <= diagonal; ++step) {
      const int row = diagonal % 2 == 0 ? diagonal - step : step;
      if (row < 8 && diagonal - row < 8) places[next++] = BlockGroup::place(row, diagonal - row);
    }
  }
  return places;
}();

/// By a value's size in bits.
constexpr auto kMasks = [] {
  std::array<uint32_t, 16> masks{};
  for (size_t size = 0; size < masks.size(); ++size) masks[size] = (1U << size) - 1;
  return masks;
}();

Entry single_entry(int code_bits, uint8_t symbol) {
  const uint8_t value_bits = symbol & 15;
  const bool ends_block = value_bits == 0 && symbol != kSixteenZeros;
  return {.bits = static_cast<uint8_t>(code_bits + value_bits),
          .value_bits = value_bits,
          .advance = static_cast<uint8_t>(ends_block ? kEndOfBlock : (symbol >> 4) + 1)};
}

/// The signed value in the low `size` bits. A leading zero marks a negative one.
int16_t extend(uint64_t bits, unsigned size) {
  const uint32_t mask = kMasks[size];
  const uint32_t value = bits & mask;
  const uint32_t negative = static_cast<int32_t>(2 * value - mask) >> 31;
  return static_cast<int16_t>(value - (mask & negative));
}

/// Tops the cursor up to 56 bits or more, with no branch.
void refill(Cursor& cursor) {
  uint64_t word = 0;
  std::memcpy(&word, cursor.next, sizeof(word));
  if constexpr (std::endian::native == std::endian::little) word = __builtin_bswap64(word);
  cursor.bits |= word >> cursor.count;
  cursor.next += (63 - cursor.count) / 8;
  cursor.count |= 56;
}

void skip(Cursor& cursor, unsigned bits) {
  cursor.bits <<= bits;
  cursor.count -= bits;
}

int16_t take_value(Cursor& cursor, const Entry& entry) {
  const int16_t value = extend(std::rotl(cursor.bits, entry.bits), entry.value_bits);
  skip(cursor, entry.bits);
  return value;
}

/// Null for a bad code. An entry takes 31 bits at most, so enough are left to look up the next one
/// before the refill, and the processor overlaps the two.
const Entry* next_entry(Cursor& cursor, const HuffmanTable& table, Entry& long_code) {
  const Entry& entry = table.look_up(cursor.bits);
  refill(cursor);
  if (entry.bits != 0) [[likely]]
    return &entry;
  long_code = table.find_long_code(cursor.bits);
  return long_code.bits != 0 ? &long_code : nullptr;
}

bool decode_block(Cursor& cursor, const HuffmanScan::BlockCoding& coding, int16_t& last_dc,
                  int16_t* block) {
  Entry long_code;
  const Entry* entry = next_entry(cursor, *coding.dc, long_code);
  if (entry == nullptr) return false;
  block[0] = last_dc = static_cast<int16_t>(last_dc + take_value(cursor, *entry));

  const HuffmanTable& table = *coding.ac;
  for (size_t last = 0; last < kLastCoefficient;) {
    entry = next_entry(cursor, table, long_code);
    if (entry == nullptr) return false;
    const size_t lead = last + entry->lead_advance;
    block[kPlaces[lead]] = entry->lead_value;
    if (lead >= kLastCoefficient && entry->lead_bits != 0) [[unlikely]] {
      skip(cursor, entry->lead_bits);  // What follows the lead belongs to the next block.
      break;
    }
    last += entry->advance;
    block[kPlaces[last]] = take_value(cursor, *entry);
  }
  return true;
}

}  // namespace

HuffmanTable::HuffmanTable(std::span<const uint8_t, 16> counts,
                           std::span<const uint8_t, 256> symbols, bool dc) {
  std::ranges::copy(symbols, symbols_.begin());
  int code = 0;
  int symbol = 0;
  for (int length = 1; length <= 16; ++length, code *= 2) {
    symbol_offsets_[length] = symbol - code;
    for (int i = 0; i < counts[length - 1]; ++i, ++code, ++symbol) {
      const int spare = kLookupBits - length;
      if (spare < 0) continue;
      std::fill_n(&entries_[code << spare], 1 << spare, single_entry(length, symbols[symbol]));
    }
    code_ends_[length] = code;
  }
  if (!dc) add_leads();
}

void HuffmanTable::add_leads() {
  const auto singles = entries_;
  for (size_t index = 0; index < singles.size(); ++index) {
    const Entry& lead = singles[index];
    const int spare = kLookupBits - lead.bits;
    if (lead.bits == 0 || spare <= 0 || lead.advance == kEndOfBlock) continue;
    const Entry& second = singles[(index << lead.bits) % singles.size()];
    if (second.bits == 0 || second.bits - second.value_bits > spare) continue;
    entries_[index] = {.bits = static_cast<uint8_t>(lead.bits + second.bits),
                       .value_bits = second.value_bits,
                       .advance = static_cast<uint8_t>(lead.advance + second.advance),
                       .lead_advance = lead.advance,
                       .lead_bits = lead.bits,
                       .lead_value = extend(index >> spare, lead.value_bits)};
  }
}

Entry HuffmanTable::find_long_code(uint64_t stream) const {
  for (int length = kLookupBits + 1; length <= 16; ++length) {
    const auto code = static_cast<int>(stream >> (64 - length));
    if (code < code_ends_[length]) {
      return single_entry(length, symbols_[code + symbol_offsets_[length]]);
    }
  }
  return {};
}

HuffmanScan::HuffmanScan(Bytes data, std::span<uint8_t> scratch, std::vector<BlockCoding> unit,
                         unsigned restart_interval)
    : unit_(std::move(unit)), restart_interval_(restart_interval) {
  remove_stuffing(data, scratch.data());
}

/// Stops at the first marker that is not the next restart.
void HuffmanScan::remove_stuffing(Bytes data, uint8_t* to) {
  bounds_.push_back(to);
  while (!data.empty()) {
    const auto* found = static_cast<const uint8_t*>(std::memchr(data.data(), 0xFF, data.size()));
    size_t next = found != nullptr ? found - data.data() : data.size();
    to = std::copy_n(data.data(), next, to);
    while (next < data.size() && data[next] == 0xFF) ++next;
    if (next == data.size()) break;
    if (data[next] == 0) {
      *to++ = 0xFF;
    } else if (data[next] == kFirstRestartMarker + (bounds_.size() - 1) % 8) {
      bounds_.push_back(to);
    } else {
      break;
    }
    data = data.subspan(next + 1);
  }
  bounds_.push_back(to);
  std::fill_n(to, kPadding, 0);
}

bool HuffmanScan::start_interval() {
  if (intervals_started_ + 1 == bounds_.size()) return false;
  cursor_ = {.next = bounds_[intervals_started_++]};
  refill(cursor_);
  units_left_ = restart_interval_ != 0 ? restart_interval_ : UINT_MAX;
  last_dc_ = {};
  return true;
}

HuffmanScan::Status HuffmanScan::decode_unit(int16_t* const* blocks) {
  if (units_left_ == 0 && !start_interval()) return Status::EndsEarly;
  --units_left_;
  Cursor cursor = cursor_;  // A copy stays in registers.
  for (const BlockCoding& coding : unit_) {
    if (!decode_block(cursor, coding, last_dc_[coding.component], *blocks++))
      return Status::BadCode;
  }
  cursor_ = cursor;
  return cursor.next - cursor.count / 8 > bounds_[intervals_started_] ? Status::EndsEarly
                                                                      : Status::Ok;
}

}  // namespace framelane::codecs
