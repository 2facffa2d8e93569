// The noise filter's sequential rule, restated so that pixels can be taken in any order.
//
// A pixel's turn is its place in raster order. A pixel that removes a speck claims it by writing
// its turn there, and the earliest claim wins. So what a pixel would see at its turn is the dark
// pixels that no earlier one has claimed. A pixel is settled when its claims are those that this
// view calls for. The first pixel's view depends on nothing, and each later one's only on those
// before it; so settling pixels again and again, even at once, must end, and with the claims of
// the sequential rule. Chains of dependence are short on real pages, and a few passes do.
//
// A removal ends at an empty ring, so it takes pixels that touch all together. Hence pixels that
// touch too many others need no thought, and one claim serves a square of two by two.
#ifndef FRAMELANE_SCAN_NOISE_FIELD_H
#define FRAMELANE_SCAN_NOISE_FIELD_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/block.h"
#endif

namespace framelane::scan::device {

constexpr int kWordBits = 32;
constexpr Word kUnclaimed = ~0U;

/// Calls `visit(x, y)` for each bit of `bits`, which is word `at.x` of row `at.y` of a plane.
template <class Visit>
FL_FN void for_each_bit(Word bits, Point at, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(at.x * kWordBits + lowest_bit(bits), at.y);
}

FL_FN Rect square_around(Point center, int radius) {
  return {center.x - radius, center.y - radius, center.x + radius, center.y + radius};
}

/// The filter's state. Only the planes are dense; the rest is defined at suspects alone.
struct NoiseField {
  Raster pixels;
  int white;
  int intensity;
  long long words_per_row;
  const Word* dark;       ///< A plane: Tone::Lowest is below `white`.
  Word* suspects;         ///< A plane: the dark pixels that are not known to stay.
  Word* claims;           ///< For each square of two by two, a turn or kUnclaimed.
  unsigned short* reach;  ///< For each pixel, how many rings it has claimed, itself being one.

  FL_FN long long word_index(Point word) const { return word.y * words_per_row + word.x; }
  FL_FN Word turn_of(int x, int y) const { return Word(y) * Word(pixels.width) + Word(x); }
  FL_FN Word* claim_on(int x, int y) const {
    return claims + (static_cast<long long>(y / 2) * pieces(pixels.width, 2) + x / 2);
  }

  /// Calls `visit(word, mask)` for the planes' words that hold the part of `area` on the sheet.
  template <class Visit>
  FL_FN void for_each_word(Rect area, const Visit& visit) const {
    area = overlap(area, pixels.bounds());
    if (area.empty()) return;
    FL_ROLLED
    for (int x = area.left / kWordBits; x <= area.right / kWordBits; ++x) {
      const int first = greater(area.left - x * kWordBits, 0);
      const int last = lesser(area.right - x * kWordBits, kWordBits - 1);
      const Word mask = ~0U << first & ~0U >> (kWordBits - 1 - last);
      FL_ROLLED
      for (int y = area.top; y <= area.bottom; ++y) visit(Point{x, y}, mask);
    }
  }

  /// The dark pixels of `area` that are still there at `turn`.
  FL_FN int count_remaining(Rect area, Word turn) const {
    int count = 0;
    for_each_word(area, [&](Point word, Word mask) {
      const Word bits = dark[word_index(word)] & mask;
      if (bits == 0) return;
      count += count_bits(bits);
      for_each_bit(bits & suspects[word_index(word)], word,
                   [&](int x, int y) { count -= int(atomic_load(claim_on(x, y)) < turn); });
    });
    return count;
  }

  FL_FN int count_ring(Point center, int radius, Word turn) const {
    const Rect ring = square_around(center, radius);
    return count_remaining({ring.left, ring.top, ring.right, ring.top}, turn) +
           count_remaining({ring.left, ring.top + 1, ring.left, ring.bottom - 1}, turn) +
           count_remaining({ring.right, ring.top + 1, ring.right, ring.bottom - 1}, turn) +
           count_remaining({ring.left, ring.bottom, ring.right, ring.bottom}, turn);
  }

  /// How many rings a suspect removes in its present view; zero if it removes nothing.
  FL_FN int reach_wanted(Point at, Word turn) const {
    if (atomic_load(claim_on(at.x, at.y)) < turn) return 0;
    if (pixels.channels == 3 && tone_of(pixels.at(at.x, at.y), 3, Tone::Highest) >= white) return 0;
    int count = 1;
    for (int radius = 1; count <= intensity; ++radius) {
      const int in_ring = count_ring(at, radius, turn);
      if (in_ring == 0) return radius;
      count += in_ring;
    }
    return 0;
  }

  /// Brings a suspect's claims into line with its view. Returns the area in which pixels may now
  /// have another view, which is empty if no claim changed.
  FL_FN Rect settle(Point at) const {
    const Word turn = turn_of(at.x, at.y);
    const int wanted = reach_wanted(at, turn);
    const int widest = greater(wanted, reach[turn]);
    if (widest == 0) return {};
    reach[turn] = static_cast<unsigned short>(wanted);
    const Rect kept = square_around(at, wanted - 1);
    bool changed = false;
    for_each_word(square_around(at, widest - 1), [&](Point word, Word mask) {
      for_each_bit(suspects[word_index(word)] & mask, word, [&](int x, int y) {
        changed |= kept.contains(x, y) ? atomic_lower(claim_on(x, y), turn)
                                       : atomic_replace(claim_on(x, y), turn, kUnclaimed);
      });
    });
    if (!changed) return {};
    Rect affected = square_around(at, widest + intensity);
    affected.top = at.y;
    return overlap(affected, pixels.bounds());
  }
};

}  // namespace framelane::scan::device

#endif
