#include "modules/image/ops/cpu/filter_rows.h"

#define HWY_TARGET_INCLUDE "modules/image/ops/cpu/filter_rows.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {
namespace {

template <class T, bool kAlpha>
void sum_rows_of(const PlaneView& plane, std::span<const WeightedRow> rows, float* out) {
  const Depth depth = plane.depth;
  for_each_vector<kAlpha>(plane.row_samples(), [=](auto d, size_t i) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (const WeightedRow& source : rows) {
      auto v = load_levels<T>(d, source.row, i, depth);
      if constexpr (kAlpha) v = hn::IfThenElse(alpha_lanes(d), v, hn::Mul(v, hn::Broadcast<3>(v)));
      sum = hn::MulAdd(v, hn::Set(d, source.weight), sum);
    }
    hn::StoreU(sum, d, out + i);
  });
}

void sum_rows(const PlaneView& plane, std::span<const WeightedRow> rows, float* out) {
  static constexpr decltype(&sum_rows_of<uint8_t, false>) kKernels[2][2] = {
      {sum_rows_of<uint8_t, false>, sum_rows_of<uint8_t, true>},
      {sum_rows_of<uint16_t, false>, sum_rows_of<uint16_t, true>}};
  kKernels[plane.depth.bytes - 1][plane.has_alpha()](plane, rows, out);
}

template <class T, bool kAlpha>
void store_row_of(const float* levels, const PlaneView& plane, int y) {
  const Depth depth = plane.depth;
  uint8_t* out = plane.row(y);
  for_each_vector<kAlpha>(plane.row_samples(), [=](auto d, size_t i) HWY_ATTR {
    auto v = hn::LoadU(d, levels + i);
    if constexpr (kAlpha) {
      const auto alpha = hn::Broadcast<3>(v);
      const auto visible = hn::Gt(alpha, hn::Set(d, 1e-6F * depth.max));
      v = hn::IfThenElse(alpha_lanes(d), v, hn::IfThenElseZero(visible, hn::Div(v, alpha)));
    }
    store_levels<T>(d, v, out, i, depth);
  });
}

void store_row(const float* levels, const PlaneView& plane, int y) {
  static constexpr decltype(&store_row_of<uint8_t, false>) kKernels[2][2] = {
      {store_row_of<uint8_t, false>, store_row_of<uint8_t, true>},
      {store_row_of<uint16_t, false>, store_row_of<uint16_t, true>}};
  kKernels[plane.depth.bytes - 1][plane.has_alpha()](levels, plane, y);
}

void convolve_row(const float* in, size_t step, std::span<const float> weights, size_t count,
                  float* out) {
  for_each_vector<false>(count, [=](auto d, size_t i) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (size_t k = 0; k < weights.size(); ++k) {
      sum = hn::MulAdd(hn::LoadU(d, in + i + k * step), hn::Set(d, weights[k]), sum);
    }
    hn::StoreU(sum, d, out + i);
  });
}

/// Filters groups of `group` floats. A vector may run over into the next group, which is written
/// later, or into the padding. A kTaps of zero stands for the table's own number.
template <size_t kMaxLanes, int kTaps>
void filter_groups(const float* in, const FilterTable& table, size_t group, float* out) {
  const hn::CappedTag<float, kMaxLanes> d;
  const int taps = kTaps != 0 ? kTaps : table.taps;
  const float* weights = table.weights.data();
  for (const int first : table.first) {
    for (size_t lane = 0; lane < kMaxLanes && lane < group; lane += hn::Lanes(d)) {
      const float* from = in + first * group + lane;
      auto sum = hn::Mul(hn::LoadU(d, from), hn::Set(d, weights[0]));
      for (int k = 1; k < taps; ++k) {
        sum = hn::MulAdd(hn::LoadU(d, from + k * group), hn::Set(d, weights[k]), sum);
      }
      hn::StoreU(sum, d, out + lane);
    }
    weights += taps;
    out += group;
  }
}

template <size_t kMaxLanes>
void filter_groups(const float* in, const FilterTable& table, size_t group, float* out) {
  if (table.taps == 2) return filter_groups<kMaxLanes, 2>(in, table, group, out);
  if (table.taps == 3) return filter_groups<kMaxLanes, 3>(in, table, group, out);
  if (table.taps == 4) return filter_groups<kMaxLanes, 4>(in, table, group, out);
  filter_groups<kMaxLanes, 0>(in, table, group, out);
}

void resample_band(Band in, const FilterTable& table, int channels, Band out) {
  const hn::ScalableTag<float> d;
  hn::Vec<decltype(d)> v[kBandRows];
  for (size_t i = 0; i < in.samples; i += hn::Lanes(d)) {
    for (int row = 0; row < kBandRows; ++row) v[row] = hn::LoadU(d, in.row(row) + i);
    store_pixels<kBandRows>(d, v, in.workspace() + i * kBandRows);
  }
  const size_t group = kBandRows * channels;
  if (channels == 1) filter_groups<4>(in.workspace(), table, group, out.workspace());
  if (channels == 2) filter_groups<8>(in.workspace(), table, group, out.workspace());
  if (channels > 2) filter_groups<16>(in.workspace(), table, group, out.workspace());
  for (size_t i = 0; i < out.samples; i += hn::Lanes(d)) {
    load_pixels<kBandRows>(d, out.workspace() + i * kBandRows, v);
    for (int row = 0; row < kBandRows; ++row) hn::StoreU(v[row], d, out.row(row) + i);
  }
}

/// The sums of neighbouring lanes, as lanes of twice the width.
template <class Wide, class V>
HWY_INLINE hn::Vec<Wide> sum_pairs(Wide wide, V samples, int shift) {
  constexpr int kBits = 4 * sizeof(hn::TFromD<Wide>);
  if constexpr (kBits == 16) samples = hn::ShiftRightSame(samples, shift);
  const auto pairs = hn::BitCast(wide, samples);
  return hn::Add(hn::And(pairs, hn::Set(wide, (1U << kBits) - 1)), hn::ShiftRight<kBits>(pairs));
}

template <class T, int kChannels>
void halve_rows_of(const uint8_t* upper_row, const uint8_t* lower_row, size_t count, int shift,
                   uint8_t* out_row) {
  const T* upper = reinterpret_cast<const T*>(upper_row);
  const T* lower = reinterpret_cast<const T*>(lower_row);
  T* out = reinterpret_cast<T*>(out_row);
  const hn::ScalableTag<T> d;
  const hn::Half<decltype(d)> half;
  const hn::RepartitionToWide<decltype(d)> wide;
  if (count < hn::Lanes(half)) {
    for (size_t i = 0; i < count * kChannels; ++i) {
      const size_t left = 2 * i - i % kChannels;
      const int sum = (upper[left] >> shift) + (upper[left + kChannels] >> shift) +
                      (lower[left] >> shift) + (lower[left + kChannels] >> shift);
      out[i] = (sum + 2) / 4 << shift;
    }
    return;
  }
  cover(count, hn::Lanes(half), [=](size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> above[kChannels];
    hn::Vec<decltype(d)> below[kChannels];
    hn::Vec<decltype(half)> means[kChannels];
    load_pixels<kChannels>(d, upper + 2 * i * kChannels, above);
    load_pixels<kChannels>(d, lower + 2 * i * kChannels, below);
    for (int c = 0; c < kChannels; ++c) {
      const auto sum = hn::Add(sum_pairs(wide, above[c], shift), sum_pairs(wide, below[c], shift));
      auto mean = hn::ShiftRight<2>(hn::Add(sum, hn::Set(wide, 2)));
      if constexpr (sizeof(T) == 2) mean = hn::ShiftLeftSame(mean, shift);
      means[c] = hn::DemoteTo(half, hn::BitCast(hn::RebindToSigned<decltype(wide)>(), mean));
    }
    store_pixels<kChannels>(half, means, out + i * kChannels);
  });
}

void halve_rows(const uint8_t* upper, const uint8_t* lower, size_t count, int channels, Depth depth,
                uint8_t* out) {
  static constexpr decltype(&halve_rows_of<uint8_t, 1>) kKernels[2][3] = {
      {halve_rows_of<uint8_t, 1>, halve_rows_of<uint8_t, 2>, halve_rows_of<uint8_t, 3>},
      {halve_rows_of<uint16_t, 1>, halve_rows_of<uint16_t, 2>, halve_rows_of<uint16_t, 3>}};
  kKernels[depth.bytes - 1][channels - 1](upper, lower, count, depth.shift, out);
}

using FixedTag = hn::CappedTag<int16_t, kMinFixedSamples>;
using FixedByteTag = hn::Rebind<uint8_t, FixedTag>;
constexpr int kFixedBits = 6;

template <int kRadius = kMaxFixedRadius>
void blur_down(const uint8_t* const* given_rows, std::span<const int16_t> given_weights,
               size_t count, int16_t* out) {
  if constexpr (kRadius > 1) {
    if (given_weights.size() <= kRadius) {
      return blur_down<kRadius - 1>(given_rows, given_weights, count, out);
    }
  }
  // Local copies, which the stores cannot alias.
  const FixedTag d;
  const uint8_t* rows[2 * kRadius + 1];
  hn::Vec<FixedTag> weights[kRadius + 1];
  for (int k = 0; k <= 2 * kRadius; ++k) rows[k] = given_rows[k];
  for (int k = 0; k <= kRadius; ++k) weights[k] = hn::Set(d, given_weights[k]);
  cover(count, hn::Lanes(d), [&](size_t i) HWY_ATTR {
    const auto at = [&](int k) HWY_ATTR {
      return hn::PromoteTo(d, hn::LoadU(FixedByteTag(), rows[kRadius + k] + i));
    };
    auto sum = hn::MulFixedPoint15(hn::ShiftLeft<kFixedBits>(at(0)), weights[0]);
    for (int k = 1; k <= kRadius; ++k) {
      const auto pair = hn::ShiftLeft<kFixedBits>(hn::Add(at(-k), at(k)));
      sum = hn::Add(sum, hn::MulFixedPoint15(pair, weights[k]));
    }
    hn::StoreU(sum, d, out + i);
  });
}

template <int kRadius = kMaxFixedRadius>
void blur_across(const int16_t* in, ptrdiff_t step, std::span<const int16_t> given_weights,
                 size_t count, uint8_t* out) {
  if constexpr (kRadius > 1) {
    if (given_weights.size() <= kRadius) {
      return blur_across<kRadius - 1>(in, step, given_weights, count, out);
    }
  }
  const FixedTag d;
  hn::Vec<FixedTag> weights[kRadius + 1];
  for (int k = 0; k <= kRadius; ++k) weights[k] = hn::Set(d, given_weights[k]);
  cover(count, hn::Lanes(d), [&](size_t i) HWY_ATTR {
    const auto at = [&](int k) HWY_ATTR { return hn::LoadU(d, in + i + k * step); };
    auto sum = hn::Add(hn::Set(d, 1 << (kFixedBits - 1)), hn::MulFixedPoint15(at(0), weights[0]));
    for (int k = 1; k <= kRadius; ++k) {
      sum = hn::Add(sum, hn::MulFixedPoint15(hn::Add(at(-k), at(k)), weights[k]));
    }
    hn::StoreU(hn::DemoteTo(FixedByteTag(), hn::ShiftRight<kFixedBits>(sum)), FixedByteTag(),
               out + i);
  });
}

void blur_down_fixed(const uint8_t* const* rows, std::span<const int16_t> weights, size_t count,
                     int16_t* out) {
  blur_down(rows, weights, count, out);
}

void blur_across_fixed(const int16_t* in, ptrdiff_t step, std::span<const int16_t> weights,
                       size_t count, uint8_t* out) {
  blur_across(in, step, weights, count, out);
}

}  // namespace
}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::ops::cpu {

HWY_EXPORT(sum_rows);
HWY_EXPORT(store_row);
HWY_EXPORT(convolve_row);
HWY_EXPORT(resample_band);
HWY_EXPORT(halve_rows);
HWY_EXPORT(blur_down_fixed);
HWY_EXPORT(blur_across_fixed);

void sum_rows(const PlaneView& plane, std::span<const WeightedRow> rows, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(plane, rows, out);
}

void store_row(const float* levels, const PlaneView& plane, int y) {
  HWY_DYNAMIC_DISPATCH(store_row)(levels, plane, y);
}

void convolve_row(const float* in, size_t step, std::span<const float> weights, size_t count,
                  float* out) {
  HWY_DYNAMIC_DISPATCH(convolve_row)(in, step, weights, count, out);
}

void resample_band(const Band& in, const FilterTable& table, int channels, const Band& out) {
  HWY_DYNAMIC_DISPATCH(resample_band)(in, table, channels, out);
}

void halve_rows(const uint8_t* upper, const uint8_t* lower, size_t count, int channels, Depth depth,
                uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(halve_rows)(upper, lower, count, channels, depth, out);
}

void blur_down_fixed(const uint8_t* const* rows, std::span<const int16_t> weights, size_t count,
                     int16_t* out) {
  HWY_DYNAMIC_DISPATCH(blur_down_fixed)(rows, weights, count, out);
}

void blur_across_fixed(const int16_t* in, ptrdiff_t step, std::span<const int16_t> weights,
                       size_t count, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(blur_across_fixed)(in, step, weights, count, out);
}

}  // namespace framelane::ops::cpu
#endif
