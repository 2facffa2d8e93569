#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace framelane::codecs {

/// The coefficients of blocks that lie side by side. A vector holds two coefficients of each of
/// several blocks, so the transform never moves a value between lanes.
struct alignas(64) BlockGroup {
  /// More would fill wider vectors, but would crowd the Huffman tables out of the first cache.
  static constexpr size_t kBlocks = 8;
  /// Each two of these frequencies share a lane. The even ones come first.
  static constexpr std::array<size_t, 8> kPairing{0, 4, 2, 6, 1, 3, 5, 7};

  /// How far a coefficient is from its block's first.
  static constexpr size_t place(size_t row, size_t column) {
    const size_t rank = std::ranges::find(kPairing, row) - kPairing.begin();
    return (column * 4 + rank / 2) * 2 * kBlocks + rank % 2;
  }

  int16_t* block(size_t index) { return &coefficients[2 * index]; }

  std::array<int16_t, 64 * kBlocks> coefficients{};
};

/// Dequantises blocks and turns them into samples. These are libjpeg's, by its accurate integer
/// method, for any block that 8-bit samples can give. Larger coefficients wrap around.
class InverseDct {
 public:
  /// `quantisers` are in row order. A block gives `side` by `side` samples: 8, 4, 2 or 1.
  InverseDct(std::span<const uint16_t, 64> quantisers, size_t side);

  /// False on a processor that gets the portable code, which is many times slower than libjpeg's.
  static bool is_vectorised();

  size_t side() const { return side_; }
  /// Writes the first `count` blocks to `rows`, from the sample `left` on, and zeroes the group.
  void run(BlockGroup& group, size_t count, uint8_t* const* rows, size_t left) const;

 private:
  std::array<int32_t, 32> quantiser_pairs_{};
  size_t side_;
};

}  // namespace framelane::codecs
