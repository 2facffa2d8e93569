// The noise filter, on bit planes. Nearly every dark pixel has enough dark neighbours to stay,
// which is seen for 64 at a time; only the rest have their rings counted.
#include <array>
#include <bit>
#include <cstring>

#include "modules/scan/cpu/operations.h"
#include "modules/scan/sheet/bits.h"

namespace framelane::scan::cpu {
namespace {

/// 64 counters of up to 15, one binary digit of each in a word.
class Counters {
 public:
  void add(uint64_t ones) {
    for (uint64_t& digit : digits_) {
      const uint64_t carry = digit & ones;
      digit ^= ones;
      ones = carry;
    }
  }

  uint64_t at_least(int count) const {
    if (count >= 1 << digits_.size()) return 0;
    uint64_t result = ~uint64_t{0};
    for (const uint64_t digit : digits_) {
      result = (count & 1) != 0 ? result & digit : result | digit;
      count >>= 1;
    }
    return result;
  }

 private:
  std::array<uint64_t, 4> digits_{};
};

class NoiseFilter {
 public:
  NoiseFilter(Raster pixels, int white, int intensity)
      : pixels_(pixels),
        intensity_(intensity),
        dark_(mark_pixels(pixels, Tone::Lowest, white - 1)),
        candidates_(pixels.channels == 1 ? dark_ : mark_pixels(pixels, Tone::Highest, white - 1)) {}

  void run() {
    const int words = dark_.plane.words_per_row();
    for (int y = 0; y < pixels_.height; ++y) {
      const uint64_t* row = candidates_.plane.row(y);
      for (int word = 0; word < words; ++word) {
        if (row[word] != 0) visit_word(word, y);
      }
    }
  }

 private:
  void visit_word(int word, int y) {
    for (uint64_t left = doubtful(word, y); left != 0;) {
      const int bit = std::countr_zero(left);
      left &= left - 1;
      // A removal may put later pixels in doubt.
      if (remove_if_speck(word * 64 + bit, y)) left = doubtful(word, y) & (~uint64_t{1} << bit);
    }
  }

  /// The candidates whose first ring is not enough to keep them.
  uint64_t doubtful(int word, int y) const {
    Counters neighbours;
    for (int at = greater(y - 1, 0); at <= lesser(y + 1, pixels_.height - 1); ++at) {
      const uint64_t* row = dark_.plane.row(at);
      const uint64_t before = word > 0 ? row[word - 1] : 0;
      const uint64_t after = word + 1 < dark_.plane.words_per_row() ? row[word + 1] : 0;
      neighbours.add(row[word] << 1 | before >> 63);
      neighbours.add(row[word] >> 1 | after << 63);
      if (at != y) neighbours.add(row[word]);
    }
    return candidates_.plane.row(y)[word] & ~neighbours.at_least(intensity_);
  }

  Rect square(int x, int y, int radius) const {
    return overlap({x - radius, y - radius, x + radius, y + radius}, pixels_.bounds());
  }

  bool remove_if_speck(int x, int y) {
    int radius = 0;
    for (int64_t count = 1;; ++radius) {
      const int64_t with_next_ring = count_bits(dark_.plane, square(x, y, radius + 1));
      if (with_next_ring > intensity_) return false;
      if (with_next_ring == count) break;
      count = with_next_ring;
    }
    const Rect speck = square(x, y, radius);
    for (int row = speck.top; row <= speck.bottom; ++row) {
      for (int column = speck.left; column <= speck.right; ++column) {
        if (!dark_.plane.test(column, row)) continue;
        std::memset(pixels_.at(column, row), kWhiteLevel, pixels_.channels);
      }
    }
    clear_bits(dark_.plane, speck);
    clear_bits(candidates_.plane, speck);
    return true;
  }

  Raster pixels_;
  int intensity_;
  OwnedBits dark_;
  OwnedBits candidates_;  ///< The same plane, for grey pixels.
};

}  // namespace

void remove_noise(Raster target, int white, int intensity) {
  if (intensity > 0) NoiseFilter(target, white, intensity).run();
}

}  // namespace framelane::scan::cpu
