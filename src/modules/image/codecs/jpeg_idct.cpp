#include "modules/image/codecs/jpeg_idct.h"

#include <bit>

#define HWY_TARGET_INCLUDE "modules/image/codecs/jpeg_idct.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framelane::codecs::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
static_assert(std::endian::native == std::endian::little, "a lane's first half is its low one");

using Lanes = hn::CappedTag<int32_t, BlockGroup::kBlocks>;
using Halves = hn::Repartition<int16_t, Lanes>;
using Vector = hn::Vec<Lanes>;
constexpr auto& kPairing = BlockGroup::kPairing;

/// What each frequency adds to the samples in the first half of a line: scaled cosines, rounded as
/// libjpeg's transform rounds them. The second half mirrors it, with the odd frequencies negated.
template <size_t kSide>
constexpr std::array<std::array<int, 8>, (kSide + 1) / 2> weights() {
  if constexpr (kSide == 8) {
    return {{{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
             {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
             {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
             {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363}}};
  } else if constexpr (kSide == 4) {
    return {{{16384, 20995, 15137, 7373, 0, -4926, -6270, -4176},
             {16384, 8697, -15137, -17799, 0, 11893, 6270, -1730}}};
  } else if constexpr (kSide == 2) {
    return {{{32768, 29692, 0, -10426, 0, 6967, 0, -5906}}};
  } else {
    return {{{32768, 0, 0, 0, 0, 0, 0, 0}}};
  }
}

template <size_t kSide>
constexpr int kWeightBits = std::countr_zero(unsigned{weights<kSide>()[0][0]});
/// Of the values between the two passes.
constexpr int kFractionBits = 2;

/// The weighted sum of a pair, negated: 16 bits hold -32768 and not 32768.
HWY_INLINE Vector weigh_negated(Vector pair, int first, int second) {
  Vector odd = hn::Zero(Lanes());
  if (first == 0 && second == 0) return odd;
  const auto both = hn::Set(Lanes(), -second * 0x10000 + (-first & 0xFFFF));
  const Vector even = hn::ReorderWidenMulAccumulate(
      Lanes(), hn::BitCast(Halves(), pair), hn::BitCast(Halves(), both), hn::Zero(Lanes()), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

/// One line of every block, from its four pairs of frequencies.
template <size_t kSide>
HWY_INLINE void transform_line(const Vector* pairs, int bias, Vector* samples) {
  static constexpr auto kWeights = weights<kSide>();
  HWY_UNROLL(4)
  for (size_t at = 0; at < kWeights.size(); ++at) {
    const auto term = [&](size_t pair) HWY_ATTR {
      return weigh_negated(pairs[pair], kWeights[at][kPairing[2 * pair]],
                           kWeights[at][kPairing[2 * pair + 1]]);
    };
    const Vector even = hn::Sub(hn::Sub(hn::Set(Lanes(), bias), term(0)), term(1));
    const Vector odd = hn::Add(term(2), term(3));
    samples[at] = hn::Sub(even, odd);
    samples[kSide - 1 - at] = hn::Add(even, odd);
  }
}

/// Both shifted down, as the halves of each lane.
template <int kShift>
HWY_INLINE auto join(Vector first, Vector second) {
  const Vector high =
      hn::ShiftRight<std::max(kShift - 16, 0)>(hn::ShiftLeft<std::max(16 - kShift, 0)>(second));
  return hn::OddEven(hn::BitCast(Halves(), high),
                     hn::BitCast(Halves(), hn::ShiftRight<kShift>(first)));
}

template <size_t kSide>
HWY_INLINE void transform_columns(int16_t* blocks, const int32_t* quantiser_pairs,
                                  Vector (&rows)[kSide][4]) {
  constexpr int kShift = kWeightBits<kSide> - kFractionBits;
  static constexpr auto kWeights = weights<kSide>();
  HWY_UNROLL(4)
  for (size_t across = 0; across < 4; ++across) {
    Vector columns[2][kSide];
    HWY_UNROLL(2)
    for (size_t half = 0; half < 2; ++half) {
      const size_t column = kPairing[2 * across + half];
      Vector pairs[4];
      for (size_t down = 0; down < 4; ++down) {
        const size_t at = column * 4 + down;
        const auto quantisers = hn::BitCast(Halves(), hn::Set(Lanes(), quantiser_pairs[at]));
        int16_t* stored = blocks + at * 2 * BlockGroup::kBlocks;
        pairs[down] = hn::BitCast(Lanes(), hn::Mul(hn::Load(Halves(), stored), quantisers));
        hn::Store(hn::Zero(Halves()), Halves(), stored);
      }
      transform_line<kSide>(pairs, 1 << (kShift - 1), columns[half]);
      if (kWeights[0][column] == 0) std::ranges::fill(columns[half], hn::Zero(Lanes()));
    }
    for (size_t y = 0; y < kSide; ++y) {
      rows[y][across] = hn::BitCast(Lanes(), join<kShift>(columns[0][y], columns[1][y]));
    }
  }
}

template <size_t kSide>
HWY_INLINE void transform_row(const Vector* pairs, uint8_t* out) {
  constexpr int kShift = kWeightBits<kSide> + kFractionBits + 3;
  Vector samples[kSide];
  transform_line<kSide>(pairs, (128 << kShift) + (1 << (kShift - 1)), samples);

  const hn::RebindToUnsigned<Lanes> words;
  const auto two_bytes = [&](size_t at) HWY_ATTR {
    const auto levels = join<kShift>(samples[at % kSide], samples[(at + 2) % kSide]);
    return hn::BitCast(words, hn::Clamp(levels, hn::Zero(Halves()), hn::Set(Halves(), 255)));
  };
  const auto four_bytes = [&](size_t at) HWY_ATTR {
    return hn::Or(two_bytes(at), hn::ShiftLeft<8>(two_bytes(at + 1)));
  };
  if constexpr (kSide == 8) {
    alignas(64) uint32_t both[2 * hn::MaxLanes(words)];
    hn::StoreInterleaved2(four_bytes(0), four_bytes(4), words, both);
    hwy::CopyBytes<sizeof both>(both, out);
  } else {
    const hn::Rebind<hwy::UnsignedFromSize<kSide>, Lanes> narrow;
    const hn::Repartition<uint8_t, decltype(narrow)> bytes;
    if constexpr (kSide == 4) {
      hn::StoreU(hn::BitCast(bytes, four_bytes(0)), bytes, out);
    } else {
      hn::StoreU(hn::BitCast(bytes, hn::TruncateTo(narrow, four_bytes(0))), bytes, out);
    }
  }
}

template <size_t kSide>
void transform_group_to(BlockGroup& group, const int32_t* quantiser_pairs, uint8_t* const* rows,
                        size_t left) {
  for (size_t first = 0; first < BlockGroup::kBlocks; first += hn::Lanes(Lanes())) {
    Vector between[kSide][4];
    transform_columns<kSide>(group.block(first), quantiser_pairs, between);
    for (size_t y = 0; y < kSide; ++y) {
      transform_row<kSide>(between[y], rows[y] + left + first * kSide);
    }
  }
}

void transform_group(BlockGroup& group, const int32_t* quantiser_pairs, size_t side,
                     uint8_t* const* rows, size_t left) {
  static constexpr std::array kKernels{transform_group_to<1>, transform_group_to<2>,
                                       transform_group_to<4>, transform_group_to<8>};
  kKernels[std::countr_zero(side)](group, quantiser_pairs, rows, left);
}

bool has_vectors() { return HWY_TARGET != HWY_EMU128; }

}  // namespace
}  // namespace framelane::codecs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <cstring>

namespace framelane::codecs {

HWY_EXPORT(transform_group);
HWY_EXPORT(has_vectors);

bool InverseDct::is_vectorised() { return HWY_DYNAMIC_DISPATCH(has_vectors)(); }

InverseDct::InverseDct(std::span<const uint16_t, 64> quantisers, size_t side) : side_(side) {
  for (size_t at = 0; at < quantiser_pairs_.size(); ++at) {
    const auto of = [&](size_t half) {
      return quantisers[BlockGroup::kPairing[at % 4 * 2 + half] * 8 + at / 4];
    };
    quantiser_pairs_[at] = of(0) | of(1) << 16;
  }
}

void InverseDct::run(BlockGroup& group, size_t count, uint8_t* const* rows, size_t left) const {
  const auto transform = HWY_DYNAMIC_DISPATCH(transform_group);
  if (count == BlockGroup::kBlocks) {
    transform(group, quantiser_pairs_.data(), side_, rows, left);
  } else {
    std::array<std::array<uint8_t, 8 * BlockGroup::kBlocks>, 8> whole;
    std::array<uint8_t*, 8> whole_rows{};
    std::ranges::transform(whole, whole_rows.begin(), std::ranges::data);
    transform(group, quantiser_pairs_.data(), side_, whole_rows.data(), 0);
    for (size_t y = 0; y < side_; ++y) std::memcpy(rows[y] + left, whole_rows[y], count * side_);
  }
}

}  // namespace framelane::codecs
#endif
