// kernel/sampling.h, for a vector of pixels at a time.
#include <algorithm>
#include <array>
#include <cstring>

#include "modules/scan/cpu/operations.h"

#define HWY_TARGET_INCLUDE "modules/scan/cpu/warp.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framelane::scan::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Reals = hn::Vec<hn::ScalableTag<float>>;
using Wholes = hn::Vec<hn::ScalableTag<int32_t>>;

constexpr hn::ScalableTag<float> kReal;
constexpr hn::ScalableTag<int32_t> kWhole;
constexpr hn::Rebind<Byte, hn::ScalableTag<int32_t>> kBytes;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kReal));

HWY_INLINE Wholes wholes(int value) { return hn::Set(kWhole, value); }
HWY_INLINE Reals reals(float value) { return hn::Set(kReal, value); }
HWY_INLINE Reals to_real(Wholes value) { return hn::ConvertTo(kReal, value); }
HWY_INLINE Wholes truncated(Reals value) { return hn::ConvertTo(kWhole, value); }

/// Not yet truncated. All but the products with `f` are sums of small whole numbers, and so exact
/// in any order.
HWY_INLINE Reals blend_cubic(Reals f, Reals a, Reals b, Reals c, Reals d) {
  const Reals third = hn::MulAdd(reals(3), b - c, d - a);
  const Reals second = hn::NegMulAdd(reals(2), b, a + c) - third;
  const Reals value = b + reals(0.5F) * f * ((c - a) + f * (second + f * third));
  return hn::Min(hn::Max(value, reals(0)), reals(kWhiteLevel));
}

HWY_INLINE Reals blend_linear(Reals f, Reals p, Reals q) {
  return hn::Trunc((reals(1) - f) * p + f * q);
}

/// Byte `index` of a run of words, in memory order.
HWY_INLINE Reals byte_of(const Wholes* words, int index) {
  return to_real(hn::ShiftRightSame(words[index / 4], 8 * (index % 4)) & wholes(kWhiteLevel));
}

template <int kChannels>
class Sampler {
 public:
  using Levels = std::array<Wholes, kChannels>;

  explicit Sampler(const WarpSource& source) : source_(source) {}

  HWY_INLINE Levels at(Interpolation interpolation, Reals u, Reals v) const {
    if (interpolation == Interpolation::Cubic) return cubic(u, v);
    if (interpolation == Interpolation::Linear) return linear(u, v);
    return read(rounded(u), rounded(v));
  }

 private:
  /// Half away from zero.
  static HWY_INLINE Wholes rounded(Reals value) {
    const Reals whole = hn::Trunc(value);
    return truncated(whole + hn::Trunc(reals(2) * (value - whole)));
  }

  /// Offsets are from the first lane's row, so that they fit 32 bits in any picture.
  HWY_INLINE const Byte* locate(Wholes x, Wholes y, Wholes& offsets) const {
    const int first_row = hn::GetLane(y);
    offsets = (y - wholes(first_row)) * wholes(static_cast<int>(source_.pixels.stride)) +
              (kChannels == 1 ? x : x * wholes(kChannels));
    return source_.pixels.data + source_.pixels.stride * first_row;
  }

  static HWY_INLINE Wholes gather(const Byte* base, Wholes offsets) {
    return hn::GatherOffset(kWhole, reinterpret_cast<const int32_t*>(base), offsets);
  }

  HWY_INLINE Levels read(Wholes x, Wholes y) const {
    x -= wholes(source_.corner.x);
    y -= wholes(source_.corner.y);
    const Wholes near_x = hn::Clamp(x, wholes(0), wholes(source_.pixels.width - 1));
    const Wholes near_y = hn::Clamp(y, wholes(0), wholes(source_.pixels.height - 1));
    const auto inside = hn::And(x == near_x, y == near_y);
    Wholes word = wholes(-1);
    if (!hn::AllFalse(kWhole, inside)) {
      Wholes offsets;
      const Byte* base = locate(near_x, near_y, offsets);
      word = hn::IfThenElse(inside, gather(base, offsets), word);
    }
    Levels levels;
    for (int channel = 0; channel < kChannels; ++channel) {
      levels[channel] = hn::ShiftRightSame(word, 8 * channel) & wholes(kWhiteLevel);
    }
    return levels;
  }

  Levels linear(Reals u, Reals v) const {
    const Wholes x = truncated(u);
    const Wholes y = truncated(v);
    const Wholes next_x = truncated(hn::Ceil(u));
    const Wholes next_y = truncated(hn::Ceil(v));
    const auto beyond =
        hn::Or(next_x > wholes(source_.size.width), next_y > wholes(source_.size.height));
    const std::array corners{read(x, y), read(next_x, y), read(x, next_y), read(next_x, next_y)};
    const Reals right = hn::ZeroIfNegative(u - to_real(x));
    const Reals down = hn::ZeroIfNegative(v - to_real(y));
    Levels levels;
    for (int channel = 0; channel < kChannels; ++channel) {
      const auto across = [&](int first) HWY_ATTR {
        return blend_linear(right, to_real(corners[first][channel]),
                            to_real(corners[first + 1][channel]));
      };
      const Wholes blend = truncated(blend_linear(down, across(0), across(2)));
      levels[channel] = hn::IfThenElse(beyond, corners[0][channel], blend);
    }
    return levels;
  }

  /// The four pixels from (x, y) rightward in each of four rows, as they lie in memory.
  using Patch = std::array<std::array<Wholes, kChannels>, 4>;

  HWY_INLINE Patch read_inner_patch(const Byte* row, Wholes offsets) const {
    Patch patch;
    for (auto& words : patch) {
      for (int word = 0; word < kChannels; ++word) words[word] = gather(row + 4 * word, offsets);
      row += source_.pixels.stride;
    }
    return patch;
  }

  HWY_NOINLINE Patch read_edge_patch(Wholes x, Wholes y) const {
    Patch patch;
    for (int row = 0; row < 4; ++row) {
      patch[row].fill(wholes(0));
      for (int column = 0; column < 4; ++column) {
        const Levels pixel = read(x + wholes(column), y + wholes(row));
        for (int channel = 0; channel < kChannels; ++channel) {
          const int index = column * kChannels + channel;
          patch[row][index / 4] |= hn::ShiftLeftSame(pixel[channel], 8 * (index % 4));
        }
      }
    }
    return patch;
  }

  static HWY_INLINE Levels white() {
    Levels levels;
    levels.fill(wholes(kWhiteLevel));
    return levels;
  }

  /// `tap(row, column)` gives the levels of one of the sixteen pixels.
  template <class Tap>
  static HWY_INLINE Wholes blend_sixteen(Reals across, Reals down, const Tap& tap) {
    const auto row = [&](int number) HWY_ATTR __attribute__((always_inline)) {
      return hn::Trunc(
          blend_cubic(across, tap(number, 0), tap(number, 1), tap(number, 2), tap(number, 3)));
    };
    return truncated(blend_cubic(down, row(0), row(1), row(2), row(3)));
  }

  static HWY_INLINE Levels blend_patch(const Patch& patch, Reals across, Reals down) {
    Wholes common = wholes(-1);
    for (const auto& words : patch) {
      for (const Wholes word : words) common &= word;
    }
    if (hn::AllTrue(kWhole, common == wholes(-1))) return white();
    Levels levels;
    for (int channel = 0; channel < kChannels; ++channel) {
      levels[channel] = blend_sixteen(across, down, [&](int row, int column) HWY_ATTR {
        return byte_of(patch[row].data(), column * kChannels + channel);
      });
    }
    return levels;
  }

  /// For grey patches that follow each other along a row, or along two, as most do at a small
  /// angle. Plain loads are several times faster than gathers. `lower` is 1 in the second row.
  template <bool kTwoRows>
  HWY_INLINE Levels blend_run(Point first, Wholes lower, Reals across, Reals down) const {
    const ptrdiff_t stride = source_.pixels.stride;
    const Byte* start = source_.pixels.data + stride * first.y + first.x;
    const auto in_upper = hn::DemoteTo(kBytes, lower) == hn::Zero(kBytes);
    const auto bytes = [&](int row, int column) HWY_ATTR {
      const Byte* upper = start + stride * row + column;
      if constexpr (!kTwoRows) return hn::LoadU(kBytes, upper);
      return hn::IfThenElse(in_upper, hn::LoadU(kBytes, upper), hn::LoadU(kBytes, upper + stride));
    };
    auto common = hn::Set(kBytes, kWhiteLevel);
    for (int row = 0; row < 4; ++row) common &= bytes(row, 0) & bytes(row, 3);
    if (hn::AllTrue(kBytes, common == hn::Set(kBytes, kWhiteLevel))) return white();
    return {blend_sixteen(across, down, [&](int row, int column) HWY_ATTR {
      return to_real(hn::PromoteTo(kWhole, bytes(row, column)));
    })};
  }

  HWY_INLINE Levels cubic(Reals u, Reals v) const {
    const Reals across = u - hn::Trunc(u);
    const Reals down = v - hn::Trunc(v);
    const Wholes x = truncated(u) - wholes(1);
    const Wholes y = truncated(v) - wholes(1);
    const Wholes left = x - wholes(source_.corner.x);
    const Wholes top = y - wholes(source_.corner.y);
    const Wholes right = wholes(source_.pixels.width - 4) - left;
    const Wholes below = wholes(source_.pixels.height - 4) - top;
    if (!hn::AllFalse(kWhole, (left | top | right | below) < wholes(0))) {
      const Wholes least_room = hn::Min(hn::Min(left, top), hn::Min(right, below));
      if (hn::AllTrue(kWhole, least_room < wholes(-3))) return white();
      return blend_patch(read_edge_patch(x, y), across, down);
    }
    if constexpr (kChannels == 1) {
      // The rows of a vector only rise or only fall.
      const int highest = hn::GetLane(hn::Min(top, hn::Reverse(kWhole, top)));
      const Point first{hn::GetLane(left), highest};
      const Wholes astray = left - hn::Iota(kWhole, 0) - wholes(first.x);
      const Wholes lower = top - wholes(first.y);
      if (hn::AllTrue(kWhole, (astray | lower) == wholes(0))) {
        return blend_run<false>(first, lower, across, down);
      }
      if (hn::AllTrue(kWhole, (astray | hn::ShiftRight<1>(lower)) == wholes(0))) {
        return blend_run<true>(first, lower, across, down);
      }
    }
    Wholes offsets;
    const Byte* row = locate(left, top, offsets);
    return blend_patch(read_inner_patch(row, offsets), across, down);
  }

  WarpSource source_;
};

template <size_t kChannels>
HWY_INLINE void store(const std::array<Wholes, kChannels>& levels, Byte* out) {
  if constexpr (kChannels == 1) {
    hn::StoreU(hn::DemoteTo(kBytes, levels[0]), kBytes, out);
  } else {
    hn::StoreInterleaved3(hn::DemoteTo(kBytes, levels[0]), hn::DemoteTo(kBytes, levels[1]),
                          hn::DemoteTo(kBytes, levels[2]), kBytes, out);
  }
}

template <int kChannels>
void warp_rows(const WarpSource& source, const Warp warp, const Raster target, const Point corner) {
  const Sampler<kChannels> sampler(source);
  const Wholes first_columns = hn::Iota(kWhole, corner.x);
  const Wholes last_column = wholes(corner.x + target.width - 1);
  for (int y = 0; y < target.height; ++y) {
    const float down = static_cast<float>(corner.y + y) - warp.center_y;
    const Reals u_of_row = reals(down * warp.sine);
    const Reals v_of_row = reals(warp.center_y + down * warp.scale_y);
    Wholes columns = first_columns;
    for (int x = 0; x < target.width; x += kLanes, columns += wholes(kLanes)) {
      const Reals across = to_real(hn::Min(columns, last_column)) - reals(warp.center_x);
      const Reals u = reals(warp.center_x) + across * reals(warp.scale_x) + u_of_row;
      const Reals v = v_of_row - across * reals(warp.sine);
      const auto levels = sampler.at(warp.interpolation, u, v);
      if (x + kLanes <= target.width) {
        store(levels, target.at(x, y));
      } else {
        std::array<Byte, kLanes * kChannels> tail;
        store(levels, tail.data());
        std::memcpy(target.at(x, y), tail.data(), (target.width - x) * kChannels);
      }
    }
  }
}

void warp(const WarpSource& source, const Warp& warp, Raster target, Point corner) {
  (target.channels == 1 ? warp_rows<1> : warp_rows<3>)(source, warp, target, corner);
}

}  // namespace
}  // namespace framelane::scan::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framelane::scan::cpu {

HWY_EXPORT(warp);

void warp(const WarpSource& source, const Warp& geometry, Raster target, Point corner) {
  if (source.pixels.bounds().empty()) return fill(target, gray(kWhiteLevel));
  HWY_DYNAMIC_DISPATCH(warp)(source, geometry, target, corner);
}

}  // namespace framelane::scan::cpu
#endif
