// Runs of bits in a BitPlane.
#pragma once

#include <bit>
#include <cstdint>

#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// Calls `visit(word, mask)` for each word that holds pixels of `area`, which lies in the plane.
template <class Visit>
void for_each_word(const BitPlane& plane, Rect area, const Visit& visit) {
  if (area.empty()) return;
  const int first = area.left / 64;
  const int last = area.right / 64;
  const uint64_t from_left = ~uint64_t{0} << (area.left % 64);
  const uint64_t to_right = ~uint64_t{0} >> (63 - area.right % 64);
  for (int y = area.top; y <= area.bottom; ++y) {
    uint64_t* row = plane.row(y);
    uint64_t mask = from_left;
    for (int word = first; word < last; ++word, mask = ~uint64_t{0}) visit(row[word], mask);
    visit(row[last], mask & to_right);
  }
}

/// std::popcount is a library call where the baseline processor lacks the instruction.
inline int count_ones(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
}

inline int64_t count_bits(const BitPlane& plane, Rect area) {
  int64_t count = 0;
  for_each_word(plane, area,
                [&](uint64_t word, uint64_t mask) { count += count_ones(word & mask); });
  return count;
}

inline void set_bits(const BitPlane& plane, Rect area) {
  for_each_word(plane, area, [](uint64_t& word, uint64_t mask) { word |= mask; });
}

inline void clear_bits(const BitPlane& plane, Rect area) {
  for_each_word(plane, area, [](uint64_t& word, uint64_t mask) { word &= ~mask; });
}

/// Going from `from` to `to` in the direction `step` (1 or -1), the first pixel whose bit is set in
/// what `word_at(index)` returns; else `to + step`. `from` may already be that.
template <class WordAt>
int find_bit(int from, int to, int step, const WordAt& word_at) {
  if (step > 0) {
    for (; from <= to; from = (from | 63) + 1) {
      const uint64_t bits = word_at(from / 64) >> (from % 64);
      if (bits != 0) return lesser(from + std::countr_zero(bits), to + 1);
    }
  } else {
    for (; from >= to; from = (from & ~63) - 1) {
      const uint64_t bits = word_at(from / 64) << (63 - from % 64);
      if (bits != 0) return greater(from - std::countl_zero(bits), to - 1);
    }
  }
  return to + step;
}

}  // namespace framelane::scan
