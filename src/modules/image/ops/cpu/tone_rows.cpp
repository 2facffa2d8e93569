#include "modules/image/ops/cpu/tone_rows.h"

#include "modules/image/ops/cpu/tone_curves.h"
#include "modules/image/ops/fragments/tone_fragment.h"

#define HWY_TARGET_INCLUDE "modules/image/ops/cpu/tone_rows.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {
namespace {

/// An `x` outside the interval counts as its nearer end.
template <class D>
HWY_INLINE hn::Vec<D> evaluate(D d, const Polynomial& curve, hn::Vec<D> x) {
  const float half = (curve.high - curve.low) / 2;
  const auto t = hn::Clamp(hn::MulSub(x, hn::Set(d, 1 / half), hn::Set(d, curve.low / half + 1)),
                           hn::Set(d, -1), hn::Set(d, 1));
  // Two terms a step, which halves the chain of dependent instructions.
  const auto pair = [&](int k) HWY_ATTR {
    return hn::MulAdd(hn::Set(d, curve.coefficients[k + 1]), t, hn::Set(d, curve.coefficients[k]));
  };
  const auto square = hn::Mul(t, t);
  auto sum = pair(Polynomial::kTerms - 2);
  for (int k = Polynomial::kTerms - 4; k >= 0; k -= 2) sum = hn::MulAdd(sum, square, pair(k));
  return sum;
}

template <class V>
HWY_INLINE V fourth_root(V v) {
  return hn::Sqrt(hn::Sqrt(v));
}

template <class D>
HWY_INLINE hn::Vec<D> weighted(D d, kernel::ColorWeights weights, const hn::Vec<D>* rgb) {
  const auto red = hn::Mul(rgb[0], hn::Set(d, weights.red));
  return hn::MulAdd(rgb[2], hn::Set(d, weights.blue),
                    hn::MulAdd(rgb[1], hn::Set(d, weights.green), red));
}

/// As kernel::into_bt709().
template <class D>
HWY_INLINE void into_bt709(D d, hn::Vec<D>* light) {
  const auto luminance = weighted(d, kernel::bt2020_luminance(), light);
  hn::Vec<D> own[3];
  for (int c = 0; c < 3; ++c) own[c] = weighted(d, kernel::bt709_from_bt2020(c), light);
  const auto lowest = hn::Min(hn::Min(own[0], own[1]), hn::Min(own[2], hn::Zero(d)));
  const auto span = hn::Max(hn::Sub(luminance, lowest), hn::Set(d, kernel::kFaintestLight));
  const auto kept = hn::Div(luminance, span);
  for (int c = 0; c < 3; ++c) {
    light[c] = hn::Max(hn::Mul(hn::Sub(own[c], lowest), kept), hn::Zero(d));
  }
}

// The stages are loops of their own over padded rows, short enough for the processor to overlap
// their iterations. Curves are taken by value, so that the stores cannot alias them.

using LightRows = std::array<float*, 3>;

template <bool kPq>
void to_light(const uint8_t* in, size_t count, Polynomial curve, float* out) {
  for_each_vector<false>(count, [&](auto d, size_t i) HWY_ATTR {
    const auto level =
        hn::Mul(load_levels<uint16_t>(d, in, i, kToneDepth), hn::Set(d, 1.0F / kToneDepth.max));
    if constexpr (kPq) {
      const auto root = evaluate(d, curve, hn::Sqrt(level));
      hn::StoreU(hn::Mul(hn::Mul(root, root), hn::Mul(root, root)), d, out + i);
    } else {
      const auto square_law = hn::Mul(hn::Mul(level, level), hn::Set(d, 1.0F / 3));
      const auto is_low = hn::Le(level, hn::Set(d, curve.low));
      hn::StoreU(hn::IfThenElse(is_low, square_law, evaluate(d, curve, level)), d, out + i);
    }
  });
}

/// Calls `change(tag, three vectors)` for every pixel, in place.
template <class Change>
HWY_INLINE void change_light(LightRows rows, size_t count, Change change) {
  const hn::ScalableTag<float> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::Vec<decltype(d)> light[3];
    for (int c = 0; c < 3; ++c) light[c] = hn::LoadU(d, rows[c] + i);
    change(d, light);
    for (int c = 0; c < 3; ++c) hn::StoreU(light[c], d, rows[c] + i);
  }
}

void apply_hlg_gain(LightRows rows, size_t count, Polynomial curve) {
  change_light(rows, count, [&](auto d, auto* light) HWY_ATTR {
    const auto luminance = weighted(d, kernel::bt2020_luminance(), light);
    const auto gain = evaluate(d, curve, hn::Sqrt(fourth_root(luminance)));
    for (int c = 0; c < 3; ++c) light[c] = hn::Mul(light[c], gain);
  });
}

void roll_off(LightRows rows, size_t count, Polynomial curve) {
  change_light(rows, count, [&](auto d, auto* light) HWY_ATTR {
    const auto peak = hn::Set(d, kernel::kPeakLight);
    const auto highest = hn::Max(hn::Max(light[0], light[1]), light[2]);
    const auto gain =
        hn::Mul(evaluate(d, curve, fourth_root(highest)), hn::Div(peak, hn::Max(highest, peak)));
    for (int c = 0; c < 3; ++c) light[c] = hn::Mul(light[c], gain);
  });
}

void to_srgb(const float* in, size_t count, Polynomial curve, uint8_t* out) {
  for_each_vector<false>(count, [&](auto d, size_t i) HWY_ATTR {
    const auto light = hn::LoadU(d, in + i);
    const auto level = hn::Min(hn::Mul(light, hn::Set(d, kernel::kSrgbSlope)),
                               evaluate(d, curve, fourth_root(light)));
    store_levels<uint16_t>(d, hn::Mul(level, hn::Set(d, kToneDepth.max)), out, i, kToneDepth);
  });
}

void tone_map_rows(ColorTransfer transfer, const ChannelRows& in, size_t count,
                   const WritableChannelRows& out) {
  const ToneCurves& curves = tone_curves();
  const bool is_pq = transfer == ColorTransfer::Pq;
  float* memory = scratch<float>(3 * padded(count));
  const LightRows rows{memory, memory + padded(count), memory + 2 * padded(count)};
  for (int c = 0; c < 3; ++c) {
    is_pq ? to_light<true>(in[c], count, curves.pq, rows[c])
          : to_light<false>(in[c], count, curves.hlg, rows[c]);
  }
  if (!is_pq) apply_hlg_gain(rows, count, curves.hlg_gain);
  change_light(rows, count, [](auto d, auto* light) HWY_ATTR { into_bt709(d, light); });
  roll_off(rows, count, curves.roll_off);
  for (int c = 0; c < 3; ++c) to_srgb(rows[c], count, curves.srgb, out[c]);
}

}  // namespace
}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::ops::cpu {

HWY_EXPORT(tone_map_rows);

void tone_map_rows(ColorTransfer transfer, const ChannelRows& in, size_t count,
                   const WritableChannelRows& out) {
  HWY_DYNAMIC_DISPATCH(tone_map_rows)(transfer, in, count, out);
}

}  // namespace framelane::ops::cpu
#endif
