#include "modules/image/ops/cpu/color_rows.h"

#include <cmath>

#define HWY_TARGET_INCLUDE "modules/image/ops/cpu/color_rows.cpp"
#include <hwy/foreach_target.h>

#include "modules/image/ops/cpu/fixed_mix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {
namespace {

// Rows and matrices are taken by value, so that the stores cannot alias them.

template <class T, int kChannels>
void split(const uint8_t* in_row, size_t count, WritableChannelRows out) {
  const T* in = reinterpret_cast<const T*>(in_row);
  const hn::ScalableTag<T> d;
  if (count < hn::Lanes(d)) {
    for (size_t i = 0; i < count * kChannels; ++i) {
      reinterpret_cast<T*>(out[i % kChannels])[i / kChannels] = in[i];
    }
    return;
  }
  cover(count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> v[kChannels];
    load_pixels<kChannels>(d, in + i * kChannels, v);
    for (int c = 0; c < kChannels; ++c) hn::StoreU(v[c], d, reinterpret_cast<T*>(out[c]) + i);
  });
}

void split_channels(const uint8_t* in, size_t count, int channels, int bytes,
                    const WritableChannelRows& out) {
  static constexpr decltype(&split<uint8_t, 2>) kKernels[2][3] = {
      {split<uint8_t, 2>, split<uint8_t, 3>, split<uint8_t, 4>},
      {split<uint16_t, 2>, split<uint16_t, 3>, split<uint16_t, 4>}};
  kKernels[bytes - 1][channels - 2](in, count, out);
}

template <class T, int kChannels>
void merge(ChannelRows in, size_t count, uint8_t* out_row) {
  T* out = reinterpret_cast<T*>(out_row);
  const hn::ScalableTag<T> d;
  if (count < hn::Lanes(d)) {
    for (size_t i = 0; i < count * kChannels; ++i) {
      out[i] = reinterpret_cast<const T*>(in[i % kChannels])[i / kChannels];
    }
    return;
  }
  cover(count, hn::Lanes(d), [=](size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> v[kChannels];
    for (int c = 0; c < kChannels; ++c) v[c] = hn::LoadU(d, reinterpret_cast<const T*>(in[c]) + i);
    store_pixels<kChannels>(d, v, out + i * kChannels);
  });
}

void merge_channels(const ChannelRows& in, size_t count, int channels, int bytes, uint8_t* out) {
  static constexpr decltype(&merge<uint8_t, 2>) kKernels[2][3] = {
      {merge<uint8_t, 2>, merge<uint8_t, 3>, merge<uint8_t, 4>},
      {merge<uint16_t, 2>, merge<uint16_t, 3>, merge<uint16_t, 4>}};
  kKernels[bytes - 1][channels - 2](in, count, out);
}

HWY_INLINE void store_fixed(hn::Vec<FixedTag> sum, uint8_t* to) {
  hn::StoreU(hn::DemoteTo(ByteTag(), levels_of(sum)), ByteTag(), to);
}

void scale_fixed(const PlaneView& in, const MatrixRow& row, const PlaneView& out) {
  const auto gain = fixed_gain(row[0]);
  const auto bias = fixed_bias(row);
  for (int y = 0; y < in.size.height; ++y) {
    const uint8_t* from = in.row(y);
    uint8_t* to = out.row(y);
    cover(in.row_samples(), hn::Lanes(FixedTag()), [&](size_t i) HWY_ATTR {
      store_fixed(hn::Add(hn::MulFixedPoint15(load_fixed(from + i), gain), bias), to + i);
    });
  }
}

template <int kOutputs>
void mix_fixed(const ChannelMix& mix, ChannelRows in, size_t count, WritableChannelRows out) {
  const FixedMix<kOutputs> fixed(mix);
  cover(count, hn::Lanes(FixedTag()), [&](size_t i) HWY_ATTR {
    fixed.at(in, i, [&](int row, auto sum) HWY_ATTR { store_fixed(sum, out[row] + i); });
  });
}

template <class T, bool kAlpha>
void scale(const PlaneView& in, float gain, float bias, const PlaneView& out) {
  const Depth depth = in.depth;
  for (int y = 0; y < in.size.height; ++y) {
    const uint8_t* from = in.row(y);
    uint8_t* to = out.row(y);
    for_each_vector<kAlpha>(in.row_samples(), [=](auto d, size_t i) HWY_ATTR {
      const auto levels = load_levels<T>(d, from, i, depth);
      auto scaled = hn::MulAdd(levels, hn::Set(d, gain), hn::Set(d, bias));
      if constexpr (kAlpha) scaled = hn::IfThenElse(alpha_lanes(d), levels, scaled);
      store_levels<T>(d, scaled, to, i, depth);
    });
  }
}

void scale_plane(const PlaneView& in, float gain, float bias, const PlaneView& out) {
  const MatrixRow row{gain, 0, 0, bias};
  if (in.depth.bytes == 1 && !in.has_alpha() && in.row_samples() >= hn::Lanes(FixedTag()) &&
      fits_fixed_point(row)) {
    return scale_fixed(in, row, out);
  }
  static constexpr decltype(&scale<uint8_t, false>) kKernels[2][2] = {
      {scale<uint8_t, false>, scale<uint8_t, true>},
      {scale<uint16_t, false>, scale<uint16_t, true>}};
  kKernels[in.depth.bytes - 1][in.has_alpha()](in, gain, bias, out);
}

template <class In, class Out>
void mix_rows(ChannelMix mix, ChannelRows in, size_t count, WritableChannelRows out) {
  const float per_level = 1.0F / mix.from.max;
  for_each_vector<false>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> v[3];
    for (int c = 0; c < 3; ++c) v[c] = load_levels<In>(d, in[c], i, mix.from);
    if (mix.background) {
      const auto alpha = hn::Mul(load_levels<In>(d, in[3], i, mix.from), hn::Set(d, per_level));
      for (int c = 0; c < 3; ++c) {
        const auto behind = hn::Set(d, (*mix.background)[c]);
        v[c] = hn::MulAdd(hn::Sub(v[c], behind), alpha, behind);
      }
    }
    for (int row = 0; row < 3; ++row) {
      if (row == mix.outputs) break;
      auto sum = hn::Set(d, mix.matrix[row][3]);
      for (int c = 2; c >= 0; --c) sum = hn::MulAdd(hn::Set(d, mix.matrix[row][c]), v[c], sum);
      store_levels<Out>(d, sum, out[row], i, mix.to);
    }
  });
}

void mix_channels(const ChannelMix& mix, const ChannelRows& in, size_t count,
                  const WritableChannelRows& out) {
  if (mixes_in_fixed_point(mix, count)) {
    return mix.outputs == 1 ? mix_fixed<1>(mix, in, count, out) : mix_fixed<3>(mix, in, count, out);
  }
  static constexpr decltype(&mix_rows<uint8_t, uint8_t>) kKernels[2][2] = {
      {mix_rows<uint8_t, uint8_t>, mix_rows<uint8_t, uint16_t>},
      {mix_rows<uint16_t, uint8_t>, mix_rows<uint16_t, uint16_t>}};
  kKernels[mix.from.bytes - 1][mix.to.bytes - 1](mix, in, count, out);
}

}  // namespace
}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::ops::cpu {

HWY_EXPORT(split_channels);
HWY_EXPORT(merge_channels);
HWY_EXPORT(scale_plane);
HWY_EXPORT(mix_channels);

void split_channels(const uint8_t* in, size_t count, int channels, int bytes,
                    const WritableChannelRows& out) {
  HWY_DYNAMIC_DISPATCH(split_channels)(in, count, channels, bytes, out);
}

void merge_channels(const ChannelRows& in, size_t count, int channels, int bytes, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(merge_channels)(in, count, channels, bytes, out);
}

void scale_plane(const PlaneView& in, float gain, float bias, const PlaneView& out) {
  HWY_DYNAMIC_DISPATCH(scale_plane)(in, gain, bias, out);
}

void mix_channels(const ChannelMix& mix, const ChannelRows& in, size_t count,
                  const WritableChannelRows& out) {
  HWY_DYNAMIC_DISPATCH(mix_channels)(mix, in, count, out);
}

}  // namespace framelane::ops::cpu
#endif
