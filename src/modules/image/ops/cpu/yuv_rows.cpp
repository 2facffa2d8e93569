#include "modules/image/ops/cpu/yuv_rows.h"

#include <cmath>

#define HWY_TARGET_INCLUDE "modules/image/ops/cpu/yuv_rows.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {
namespace {

// A 16-bit lane holds a pair of pixels, so the share of their chroma is worked out once. Terms are
// in 1/64 of a level. A channel is its luma's term less its chroma's, both raised to be positive,
// so that a saturating subtraction also clamps to black.
constexpr int kRaise = 20'000;
constexpr int kWhite = 255 * 64;

template <int kChannels, bool kBlueFirst>
void convert(const ChannelMix& mix, ChannelRows in, size_t count, uint8_t* out) {
  const hn::CappedTag<uint16_t, kNarrowestYuvRow / 2> d;
  const hn::RebindToSigned<decltype(d)> with_sign;
  const hn::Repartition<uint8_t, decltype(d)> bytes;
  const auto high_byte = hn::Set(d, 0xFF00);
  const auto luma_gain = hn::Set(d, std::lrint(mix.matrix[0][0] * 16384));
  hn::Vec<decltype(with_sign)> gains[3][2];
  hn::Vec<decltype(d)> biases[3];
  for (int c = 0; c < 3; ++c) {
    const auto& row = mix.matrix[c];
    for (int k = 0; k < 2; ++k) gains[c][k] = hn::Set(with_sign, std::lrint(row[1 + k] * -8192));
    biases[c] = hn::Set(d, kRaise - std::lrint((row[3] + 128 * (row[1] + row[2]) + 0.5F) * 64));
  }
  cover(count / 2, hn::Lanes(d), [&](size_t i) HWY_ATTR {
    const auto luma_term = [&](auto level) HWY_ATTR {
      return hn::Add(hn::MulHigh(level, luma_gain), hn::Set(d, kRaise));
    };
    const auto pairs = hn::BitCast(d, hn::LoadU(bytes, in[0] + 2 * i));
    const auto left = luma_term(hn::ShiftLeft<8>(pairs));
    const auto right = luma_term(hn::And(pairs, high_byte));
    const auto share = [&](int c, int k) HWY_ATTR {
      const auto stored = hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), in[1 + k] + i);
      const auto centred = hn::Xor(hn::ShiftLeft<8>(hn::PromoteTo(d, stored)), hn::Set(d, 0x8000));
      return hn::BitCast(d, hn::MulFixedPoint15(hn::BitCast(with_sign, centred), gains[c][k]));
    };
    const auto channel = [&](int c, auto chroma) HWY_ATTR {
      const auto level = [&](auto luma) HWY_ATTR {
        return hn::Min(hn::SaturatedSub(luma, hn::Add(chroma, biases[c])), hn::Set(d, kWhite));
      };
      const auto second = hn::And(hn::ShiftLeft<2>(level(right)), high_byte);
      return hn::BitCast(bytes, hn::Or(hn::ShiftRight<6>(level(left)), second));
    };
    const auto red = channel(0, share(0, 1));
    const auto green = channel(1, hn::Add(share(1, 0), share(1, 1)));
    const auto blue = channel(2, share(2, 0));
    const hn::Vec<decltype(bytes)> pixels[] = {kBlueFirst ? blue : red, green,
                                               kBlueFirst ? red : blue, hn::Set(bytes, 255)};
    store_pixels<kChannels>(bytes, pixels, out + 2 * i * kChannels);
  });
}

void yuv_row_to_rgb(const ChannelMix& mix, const ChannelRows& in, size_t count, PixelFormat to,
                    uint8_t* out) {
  static constexpr decltype(&convert<3, false>) kKernels[2][2] = {
      {convert<3, false>, convert<3, true>}, {convert<4, false>, convert<4, true>}};
  kKernels[info(to).has_alpha()][stores_blue_first(to)](mix, in, count, out);
}

}  // namespace
}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::ops::cpu {

HWY_EXPORT(yuv_row_to_rgb);

void yuv_row_to_rgb(const ChannelMix& mix, const ChannelRows& in, size_t count, PixelFormat to,
                    uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(yuv_row_to_rgb)(mix, in, count, to, out);
}

}  // namespace framelane::ops::cpu
#endif
