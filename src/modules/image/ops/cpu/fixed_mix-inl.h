// Colour matrices in fixed point. Highway includes this file once for each instruction set.
#if defined(FRAMELANE_OPS_FIXED_MIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMELANE_OPS_FIXED_MIX_INL_H
#undef FRAMELANE_OPS_FIXED_MIX_INL_H
#else
#define FRAMELANE_OPS_FIXED_MIX_INL_H
#endif

#include <algorithm>
#include <cmath>

#include "modules/image/ops/cpu/color_rows.h"
#include "modules/image/ops/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {

// 8-bit samples go twice as fast in 16-bit lanes, to within a tenth of a level. They are centred on
// mid-grey and held in 1/256 of a level, gains in 1/8192, and so products in 1/64 of a level.
using FixedTag = hn::ScalableTag<int16_t>;
using ByteTag = hn::Rebind<uint8_t, FixedTag>;
using MatrixRow = std::array<float, 4>;

inline float centred_bias(const MatrixRow& row) {
  return row[3] + 128 * (row[0] + row[1] + row[2] - 1);
}

inline bool fits_fixed_point(const MatrixRow& row) {
  const float gains = std::abs(row[0]) + std::abs(row[1]) + std::abs(row[2]);
  return 128 * gains + std::abs(centred_bias(row)) < 510;
}

HWY_INLINE hn::Vec<FixedTag> fixed_gain(float gain) {
  return hn::Set(FixedTag(), std::lrint(gain * 8192));
}

/// Includes the half level that rounds the result.
HWY_INLINE hn::Vec<FixedTag> fixed_bias(const MatrixRow& row) {
  return hn::Set(FixedTag(), std::lrint((centred_bias(row) + 0.5F) * 64));
}

HWY_INLINE hn::Vec<FixedTag> load_fixed(const uint8_t* from) {
  const FixedTag d;
  return hn::ShiftLeft<8>(hn::Sub(hn::PromoteTo(d, hn::LoadU(ByteTag(), from)), hn::Set(d, 128)));
}

/// Not yet cut to 0 to 255.
HWY_INLINE hn::Vec<FixedTag> levels_of(hn::Vec<FixedTag> sum) {
  return hn::Add(hn::ShiftRight<6>(sum), hn::Set(FixedTag(), 128));
}

inline bool mixes_in_fixed_point(const ChannelMix& mix, size_t count) {
  return mix.from.bytes == 1 && mix.to.bytes == 1 && !mix.background &&
         count >= hn::Lanes(FixedTag()) &&
         std::all_of(mix.matrix.begin(), mix.matrix.end(), fits_fixed_point);
}

template <int kOutputs>
class FixedMix {
 public:
  HWY_INLINE explicit FixedMix(const ChannelMix& mix) {
    for (int row = 0; row < kOutputs; ++row) {
      for (int c = 0; c < 3; ++c) matrix_[row][c] = fixed_gain(mix.matrix[row][c]);
      matrix_[row][3] = fixed_bias(mix.matrix[row]);
    }
  }

  /// Calls `take(row, sum)` with each output of a vector of pixels.
  template <class Take>
  HWY_INLINE void at(const ChannelRows& in, size_t i, Take take) const {
    hn::Vec<FixedTag> v[3];
    for (int c = 0; c < 3; ++c) v[c] = load_fixed(in[c] + i);
    for (int row = 0; row < kOutputs; ++row) {
      auto sum = matrix_[row][3];
      for (int c = 0; c < 3; ++c) sum = hn::Add(sum, hn::MulFixedPoint15(v[c], matrix_[row][c]));
      take(row, sum);
    }
  }

 private:
  hn::Vec<FixedTag> matrix_[kOutputs][4];
};

}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
