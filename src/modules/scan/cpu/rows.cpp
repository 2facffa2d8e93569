#include "modules/scan/cpu/rows.h"

#include <algorithm>
#include <cstring>

#define HWY_TARGET_INCLUDE "modules/scan/cpu/rows.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framelane::scan::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `work(tag, x)` for vectors of T that cover `count` elements, and for single ones if there
/// are too few. The last vector may overlap its neighbour.
template <class T, class Work>
HWY_INLINE void for_each_vector(int count, const Work& work) {
  const hn::ScalableTag<T> wide;
  const int lanes = static_cast<int>(hn::Lanes(wide));
  if (count >= lanes) {
    for (int x = 0; x < count; x += lanes) work(wide, std::min(x, count - lanes));
  } else {
    for (int x = 0; x < count; ++x) work(hn::CappedTag<T, 1>(), x);
  }
}

template <class D>
HWY_INLINE hn::Vec<D> widened(D d, const Byte* levels) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Byte, D>(), levels));
}

/// `limit` is from 0 to 255.
template <class D>
HWY_INLINE auto at_most(D d, hn::Vec<D> levels, int limit) {
  return hn::Eq(hn::Min(levels, hn::Set(d, static_cast<Byte>(limit))), levels);
}

void tones_of_rgb(const Byte* rgb, int count, Tone tone, Byte* tones) {
  const hn::ScalableTag<int16_t> wide;
  const hn::Rebind<Byte, decltype(wide)> bytes;
  const int lanes = static_cast<int>(hn::Lanes(wide));
  // (sum * this) >> 16 is sum / 3, up to 765.
  const auto third = hn::Set(wide, 21846);
  int x = 0;
  for (; x + lanes <= count; x += lanes) {
    hn::Vec<decltype(bytes)> r, g, b;
    hn::LoadInterleaved3(bytes, rgb + 3 * x, r, g, b);
    if (tone == Tone::Mean) {
      const auto sum = hn::PromoteTo(wide, r) + hn::PromoteTo(wide, g) + hn::PromoteTo(wide, b);
      r = hn::DemoteTo(bytes, hn::MulHigh(sum, third));
    } else {
      r = tone == Tone::Lowest ? hn::Min(r, hn::Min(g, b)) : hn::Max(r, hn::Max(g, b));
    }
    hn::StoreU(r, bytes, tones + x);
  }
  for (; x < count; ++x) tones[x] = tone_of(rgb + 3 * x, 3, tone);
}

void rgb_of_gray(const Byte* levels, int count, Byte* rgb) {
  const hn::ScalableTag<Byte> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  int x = 0;
  for (; x + lanes <= count; x += lanes) {
    const auto level = hn::LoadU(d, levels + x);
    hn::StoreInterleaved3(level, level, level, d, rgb + 3 * x);
  }
  for (; x < count; ++x) std::memset(rgb + 3 * x, levels[x], 3);
}

void threshold_levels(const Byte* levels, int count, int limit, Byte* out) {
  if (limit <= 0) return (void)std::memset(out, kWhiteLevel, count);
  for_each_vector<Byte>(count, [&](auto d, int x) HWY_ATTR {
    const auto black = at_most(d, hn::LoadU(d, levels + x), std::min(limit - 1, kWhiteLevel));
    hn::StoreU(hn::Not(hn::VecFromMask(d, black)), d, out + x);
  });
}

void mark_levels(const Byte* levels, int count, int limit, uint64_t* words) {
  const hn::CappedTag<Byte, 64> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  if (limit < 0) return (void)std::fill_n(words, (count + 63) / 64, 0);
  limit = std::min(limit, kWhiteLevel);
  int x = 0;
  for (; x + 64 <= count; x += 64) {
    uint64_t word = 0;
    for (int lane = 0; lane < 64; lane += lanes) {
      uint64_t bits = 0;
      hn::StoreMaskBits(d, at_most(d, hn::LoadU(d, levels + x + lane), limit),
                        reinterpret_cast<uint8_t*>(&bits));
      word |= bits << lane;
    }
    words[x / 64] = word;
  }
  if (x < count) words[x / 64] = 0;
  for (; x < count; ++x) words[x / 64] |= static_cast<uint64_t>(levels[x] <= limit) << (x % 64);
}

/// Eight rows at a time, which keeps the sums in registers and the reads few enough to prefetch.
template <class Term>
HWY_INLINE void sum_columns(Raster gray, uint16_t* sums, const Term& term) {
  constexpr int kRowsAtOnce = 8;
  const hn::ScalableTag<uint16_t> wide;
  const int lanes = static_cast<int>(hn::Lanes(wide));
  std::fill_n(sums, gray.width, 0);
  for (int top = 0; top < gray.height; top += kRowsAtOnce) {
    const int rows = std::min(kRowsAtOnce, gray.height - top);
    const auto add = [&](auto d, int x) HWY_ATTR {
      auto sum = hn::LoadU(d, sums + x);
      const Byte* levels = gray.data + gray.stride * top + x;
      for (int row = 0; row < rows; ++row, levels += gray.stride) {
        sum = hn::Add(sum, term(d, widened(d, levels)));
      }
      hn::StoreU(sum, d, sums + x);
    };
    int x = 0;
    for (; x + lanes <= gray.width; x += lanes) add(wide, x);
    for (; x < gray.width; ++x) add(hn::CappedTag<uint16_t, 1>(), x);
  }
}

void sum_darkness(Raster gray, uint16_t* sums) {
  sum_columns(gray, sums,
              [](auto d, auto level) HWY_ATTR { return hn::Xor(level, hn::Set(d, kWhiteLevel)); });
}

void count_levels(Raster gray, int limit, uint16_t* sums) {
  const auto beyond = static_cast<uint16_t>(std::clamp(limit, -1, kWhiteLevel) + 1);
  sum_columns(gray, sums, [beyond](auto d, auto level) HWY_ATTR {
    return hn::ShiftRight<15>(hn::Sub(level, hn::Set(d, beyond)));
  });
}

uint32_t total_of(const uint16_t* sums, int count) {
  const hn::ScalableTag<uint32_t> d;
  const int lanes = static_cast<int>(hn::Lanes(d));
  auto totals = hn::Zero(d);
  int x = 0;
  for (; x + lanes <= count; x += lanes) {
    totals += hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint16_t, decltype(d)>(), sums + x));
  }
  uint32_t total = hn::GetLane(hn::SumOfLanes(d, totals));
  for (; x < count; ++x) total += sums[x];
  return total;
}

void sum_strip(const Byte* const* starts, int count, uint16_t* sums) {
  const hn::CappedTag<uint16_t, kStripWidth> d;
  for (int x = 0; x < kStripWidth; x += static_cast<int>(hn::Lanes(d))) {
    auto darkness = hn::Set(d, static_cast<uint16_t>(count * kWhiteLevel));
    for (int row = 0; row < count; ++row) darkness -= widened(d, starts[row] + x);
    hn::StoreU(darkness, d, sums + x);
  }
}

}  // namespace
}  // namespace framelane::scan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::scan::cpu {

HWY_EXPORT(tones_of_rgb);
HWY_EXPORT(rgb_of_gray);
HWY_EXPORT(threshold_levels);
HWY_EXPORT(mark_levels);
HWY_EXPORT(sum_darkness);
HWY_EXPORT(count_levels);
HWY_EXPORT(total_of);
HWY_EXPORT(sum_strip);

void tones_of_rgb(const Byte* rgb, int count, Tone tone, Byte* tones) {
  HWY_DYNAMIC_DISPATCH(tones_of_rgb)(rgb, count, tone, tones);
}

void rgb_of_gray(const Byte* levels, int count, Byte* rgb) {
  HWY_DYNAMIC_DISPATCH(rgb_of_gray)(levels, count, rgb);
}

void threshold_levels(const Byte* levels, int count, int limit, Byte* out) {
  HWY_DYNAMIC_DISPATCH(threshold_levels)(levels, count, limit, out);
}

void mark_levels(const Byte* levels, int count, int limit, uint64_t* words) {
  HWY_DYNAMIC_DISPATCH(mark_levels)(levels, count, limit, words);
}

void sum_darkness(Raster gray, uint16_t* sums) { HWY_DYNAMIC_DISPATCH(sum_darkness)(gray, sums); }

void count_levels(Raster gray, int limit, uint16_t* sums) {
  HWY_DYNAMIC_DISPATCH(count_levels)(gray, limit, sums);
}

uint32_t total_of(const uint16_t* sums, int count) {
  return HWY_DYNAMIC_DISPATCH(total_of)(sums, count);
}

void sum_strip(const Byte* const* starts, int count, uint16_t* sums) {
  HWY_DYNAMIC_DISPATCH(sum_strip)(starts, count, sums);
}

}  // namespace framelane::scan::cpu
#endif
