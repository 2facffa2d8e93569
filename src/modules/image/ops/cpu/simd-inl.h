// Vector helpers for the row kernels. Highway includes this file once for each instruction set.
#if defined(FRAMELANE_OPS_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMELANE_OPS_SIMD_INL_H
#undef FRAMELANE_OPS_SIMD_INL_H
#else
#define FRAMELANE_OPS_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include "modules/image/ops/cpu/plane_view.h"

HWY_BEFORE_NAMESPACE();
namespace framelane::ops::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `work(i)` for vectors that cover `count` >= `lanes` elements exactly: the last overlaps
/// its neighbour instead of passing the end.
template <class Work>
HWY_INLINE void cover(size_t count, size_t lanes, Work work) {
  for (size_t i = 0; i < count; i += lanes) work(HWY_MIN(i, count - lanes));
}

/// Calls `work(tag, i)` for float vectors that cover `count` samples, in whole pixels if kAlpha.
template <bool kAlpha, class Work>
HWY_INLINE void for_each_vector(size_t count, Work work) {
  const hn::ScalableTag<float> wide;
  const hn::CappedTag<float, kAlpha ? 4 : 1> narrow;
  if (count >= hn::Lanes(wide)) {
    cover(count, hn::Lanes(wide), [&](size_t i) HWY_ATTR { work(wide, i); });
  } else {
    for (size_t i = 0; i < count; i += hn::Lanes(narrow)) work(narrow, i);
  }
}

/// Levels from sample `i` of a row of T.
template <class T, class D>
HWY_INLINE hn::Vec<D> load_levels(D d, const uint8_t* row, size_t i, Depth depth) {
  const hn::RebindToSigned<D> whole;
  auto levels =
      hn::PromoteTo(whole, hn::LoadU(hn::Rebind<T, D>(), reinterpret_cast<const T*>(row) + i));
  if constexpr (sizeof(T) == 2) levels = hn::ShiftRightSame(levels, depth.shift);
  return hn::ConvertTo(d, levels);
}

/// Rounds and clamps.
template <class T, class D>
HWY_INLINE void store_levels(D d, hn::Vec<D> levels, uint8_t* row, size_t i, Depth depth) {
  const hn::Rebind<T, D> narrow;
  levels = hn::Min(levels, hn::Set(d, static_cast<float>(depth.max)));
  if constexpr (sizeof(T) == 2) levels = hn::Max(levels, hn::Zero(d));
  auto whole = hn::NearestInt(levels);
  if constexpr (sizeof(T) == 2) whole = hn::ShiftLeftSame(whole, depth.shift);
  hn::StoreU(hn::DemoteTo(narrow, whole), narrow, reinterpret_cast<T*>(row) + i);
}

/// The lanes that hold alpha in a vector of four-channel pixels.
template <class D>
HWY_INLINE hn::Mask<D> alpha_lanes(D d) {
  alignas(16) static constexpr float kPattern[4] = {0, 0, 0, 1};
  return hn::Gt(hn::LoadDup128(d, kPattern), hn::Zero(d));
}

/// One vector for each channel of interleaved pixels.
template <int kChannels, class D>
HWY_INLINE void load_pixels(D d, const hn::TFromD<D>* from, hn::Vec<D>* v) {
  if constexpr (kChannels == 1) v[0] = hn::LoadU(d, from);
  if constexpr (kChannels == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
  if constexpr (kChannels == 3) hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
  if constexpr (kChannels == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
}

template <int kChannels, class D>
HWY_INLINE void store_pixels(D d, const hn::Vec<D>* v, hn::TFromD<D>* to) {
  if constexpr (kChannels == 1) hn::StoreU(v[0], d, to);
  if constexpr (kChannels == 2) hn::StoreInterleaved2(v[0], v[1], d, to);
  if constexpr (kChannels == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, to);
  if constexpr (kChannels == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, to);
}

}  // namespace framelane::ops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
