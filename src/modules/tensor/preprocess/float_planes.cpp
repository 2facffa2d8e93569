#include "modules/tensor/preprocess/float_planes.h"

#include <hwy/cache_control.h>

#define HWY_TARGET_INCLUDE "modules/tensor/preprocess/float_planes.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/fixed_mix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::tensor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace rows = ops::cpu::HWY_NAMESPACE;

bool spread(const uint8_t* pixels, size_t count, const std::array<FloatPlane, 3> planes) {
  constexpr size_t kPixels = 16;
  if (!HWY_NATIVE_FMA || count < kPixels) return false;
  const hn::FixedTag<uint8_t, kPixels> bytes;
  const hn::CappedTag<float, kPixels> d;
  const hn::Rebind<uint8_t, decltype(d)> narrow;
  for (size_t next = 0; next < count; next += kPixels) {
    const size_t x = HWY_MIN(next, count - kPixels);  // The last pixels overlap those before.
    hn::Vec<decltype(bytes)> samples[3];
    hn::LoadInterleaved3(bytes, pixels + 3 * x, samples[0], samples[1], samples[2]);
    for (size_t c = 0; c < 3; ++c) {
      alignas(kPixels) uint8_t levels[kPixels];
      hn::Store(samples[c], bytes, levels);
      for (size_t i = 0; i < kPixels; i += hn::Lanes(d)) {
        const auto whole =
            hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), hn::Load(narrow, levels + i));
        hn::StoreU(hn::MulAdd(hn::ConvertTo(d, whole), hn::Set(d, planes[c].gain),
                              hn::Set(d, planes[c].bias)),
                   d, planes[c].to + x + i);
      }
    }
  }
  return true;
}

bool can_mix(const ops::cpu::ChannelMix& mix, size_t count) {
  return HWY_NATIVE_FMA && rows::mixes_in_fixed_point(mix, count);
}

void mix_and_spread(const ops::cpu::ChannelMix& mix, const ops::cpu::ChannelRows in, size_t count,
                    const std::array<FloatPlane, 3> planes) {
  const rows::FixedTag words;
  const hn::Half<rows::FixedTag> half;
  const hn::Repartition<float, rows::FixedTag> d;
  const rows::FixedMix<3> fixed(mix);
  rows::cover(count, hn::Lanes(words), [&](size_t x) HWY_ATTR {
    fixed.at(in, x, [&](int c, auto sum) HWY_ATTR {
      const auto store = [&](auto levels, size_t at) HWY_ATTR {
        const auto whole = hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), levels);
        hn::StoreU(hn::MulAdd(hn::ConvertTo(d, whole), hn::Set(d, planes[c].gain),
                              hn::Set(d, planes[c].bias)),
                   d, planes[c].to + at);
      };
      hwy::Prefetch(planes[c].to + x + planes[c].ahead);
      const auto levels =
          hn::Min(hn::Max(rows::levels_of(sum), hn::Zero(words)), hn::Set(words, 255));
      store(hn::LowerHalf(half, levels), x);
      store(hn::UpperHalf(half, levels), x + hn::Lanes(half));
    });
  });
}

}  // namespace
}  // namespace framelane::tensor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::tensor {

HWY_EXPORT(spread);
HWY_EXPORT(can_mix);
HWY_EXPORT(mix_and_spread);

bool can_mix_to_float_planes(const ops::cpu::ChannelMix& mix, size_t count) {
  return HWY_DYNAMIC_DISPATCH(can_mix)(mix, count);
}

void mix_to_float_planes(const ops::cpu::ChannelMix& mix, const ops::cpu::ChannelRows& in,
                         size_t count, const std::array<FloatPlane, 3>& planes) {
  HWY_DYNAMIC_DISPATCH(mix_and_spread)(mix, in, count, planes);
}

bool spread_to_float_planes(const uint8_t* pixels, size_t count,
                            const std::array<FloatPlane, 3>& planes) {
  return HWY_DYNAMIC_DISPATCH(spread)(pixels, count, planes);
}

}  // namespace framelane::tensor
#endif
