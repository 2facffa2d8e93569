// The noise filter's kernels, in the order that they run. noise_field.h explains the method.
#ifndef FRAMELANE_SCAN_NOISE_PASSES_H
#define FRAMELANE_SCAN_NOISE_PASSES_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/noise_field.h"
#endif

namespace framelane::scan::device {

/// Cuts the planes into tiles, with a thread for each word.
struct NoiseKernel : NoiseField {
  static constexpr int kTileWords = 8;
  static constexpr int kTileWidth = kTileWords * kWordBits;
  static constexpr int kTileHeight = kThreads / kTileWords;

  Word* due;  ///< For each tile, the last round in which it must be settled.

  FL_FN Size tiles() const {
    return {pieces(pixels.width, kTileWidth), pieces(pixels.height, kTileHeight)};
  }
  FL_FN Size blocks() const { return tiles(); }
  FL_FN Word* due_of(Point tile) const { return due + (tile.y * tiles().width + tile.x); }

  FL_FN static Point word_of(Point tile, int thread) {
    return {tile.x * kTileWords + thread % kTileWords, tile.y * kTileHeight + thread / kTileWords};
  }
  FL_FN bool has_word(Point word) const {
    return word.x >= 0 && word.x < words_per_row && word.y >= 0 && word.y < pixels.height;
  }
  FL_FN Word read(const Word* plane, Point word) const {
    return has_word(word) ? plane[word_index(word)] : 0;
  }

  /// Settles a tile's suspects until none changes, and makes the other tiles that this affects due
  /// in round `next`.
  FL_FN void settle_tile(Block& block, Point tile, Word next) const {
    const auto pass = [&](int thread) {
      const Point word = word_of(tile, thread);
      bool changed = false;
      for_each_bit(read(suspects, word), word, [&](int x, int y) {
        const Rect affected = settle({x, y});
        if (affected.empty()) return;
        changed = true;
        make_others_due(affected, tile, next);
      });
      return changed;
    };
    while (block.any(pass)) {
    }
  }

  FL_FN void make_others_due(Rect area, Point own, Word round) const {
    FL_ROLLED
    for (int y = area.top / kTileHeight; y <= area.bottom / kTileHeight; ++y) {
      FL_ROLLED
      for (int x = area.left / kTileWidth; x <= area.right / kTileWidth; ++x) {
        if (x != own.x || y != own.y) atomic_store(due_of({x, y}), round);
      }
    }
  }
};

/// Starts the field. It clears nearly all print of suspicion, a word at a time: a pixel stays if it
/// is next to one with more than `intensity` dark pixels in its square of three by three.
struct FindSuspects : NoiseKernel {
  static constexpr const char* kName = "FindSuspects";
  /// A word, with half of each neighbour.
  using Window = unsigned long long;
  static constexpr int kMargin = kWordBits / 2;

  FL_FN void operator()(Block& block) const {
    block.each([&](int thread) {
      if (thread == 0) *due_of(block.position()) = 0;
      const Point word = word_of(block.position(), thread);
      if (!has_word(word)) return;
      Word bits = dark[word_index(word)];
      if (bits != 0) bits &= ~near_crowds(word);
      suspects[word_index(word)] = bits;
      for_each_bit(bits, word, [&](int x, int y) {
        atomic_store(claim_on(x, y), kUnclaimed);
        reach[turn_of(x, y)] = 0;
      });
    });
  }

  FL_FN Word near_crowds(Point word) const {
    Window rows[5];
    FL_UNROLL
    for (int row = 0; row < 5; ++row) {
      const int y = word.y + row - 2;
      rows[row] = Window(read(dark, {word.x - 1, y})) >> (kWordBits - kMargin) |
                  Window(read(dark, {word.x, y})) << kMargin |
                  Window(read(dark, {word.x + 1, y})) << (kWordBits + kMargin);
    }
    const Window crowds = crowded(rows) | crowded(rows + 1) | crowded(rows + 2);
    return Word((crowds << 1 | crowds | crowds >> 1) >> kMargin);
  }

  /// Of the middle one of three rows. Each bit has a counter of four bits, spread over `digits`,
  /// which starts where it will overflow just if the count passes `intensity`.
  FL_FN Window crowded(const Window* rows) const {
    const int start = greater(15 - intensity, 0);
    Window digits[4];
    FL_UNROLL
    for (int digit = 0; digit < 4; ++digit) digits[digit] = 0 - Window(start >> digit & 1);
    Window overflow = 0;
    FL_UNROLL
    for (int neighbour = 0; neighbour < 9; ++neighbour) {
      Window carry = rows[neighbour / 3] << 1 >> neighbour % 3;
      FL_UNROLL
      for (int digit = 0; digit < 4; ++digit) {
        digits[digit] ^= carry;
        carry &= ~digits[digit];
      }
      overflow |= carry;
    }
    return overflow & rows[1];
  }
};

/// One round, from 0, for all tiles at once.
struct SettleTiles : NoiseKernel {
  static constexpr const char* kName = "SettleTiles";
  Word round;

  FL_FN void operator()(Block& block) const {
    const Point tile = block.position();
    if (block.any([&](int thread) { return thread == 0 && atomic_load(due_of(tile)) >= round; })) {
      settle_tile(block, tile, round + 1);
    }
  }
};

/// The last round: one block takes the first tile that is due, until there is none. It seldom has
/// work, but makes the result exact however many rounds a page would need.
struct SettleRest : NoiseKernel {
  static constexpr const char* kName = "SettleRest";
  Word round;

  FL_FN Size blocks() const { return {1, 1}; }

  FL_FN void operator()(Block& block) const {
    const Size size = tiles();
    const auto first_due = [&](int thread) {
      for (int tile = thread; tile < size.width * size.height; tile += kThreads) {
        if (atomic_load(due + tile) == round) return tile;
      }
      return kLargestInt;
    };
    for (int tile = block.least(first_due); tile != kLargestInt; tile = block.least(first_due)) {
      block.each([&](int thread) {
        if (thread == 0) atomic_store(due + tile, 0);
      });
      settle_tile(block, {tile % size.width, tile / size.width}, round);
    }
  }
};

struct WhitenClaimed : NoiseKernel {
  static constexpr const char* kName = "WhitenClaimed";

  FL_FN void operator()(Block& block) const {
    block.each([&](int thread) {
      const Point word = word_of(block.position(), thread);
      for_each_bit(read(suspects, word), word, [&](int x, int y) {
        if (*claim_on(x, y) == kUnclaimed) return;
        FL_ROLLED
        for (int channel = 0; channel < pixels.channels; ++channel) {
          pixels.at(x, y)[channel] = kWhiteLevel;
        }
      });
    });
  }
};

}  // namespace framelane::scan::device

#endif
