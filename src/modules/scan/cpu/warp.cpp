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

/// All but the products with `f` are sums of small whole numbers, and so exact in any order.
HWY_INLINE Reals blend_cubic(Reals f, Reals a, Reals b, Reals c, Reals d) {
  const Reals third = hn::MulAdd(reals(3), b - c, d - a);
  const Reals second = hn::NegMulAdd(reals(2), b, a + c) - third;
  const Reals value = b + reals(0.5F) * f * ((c - a) + f * (second + f * third));
  return hn::Trunc(hn::Min(hn::Max(value, reals(0)), reals(kWhiteLevel)));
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
    Levels levels;
    for (int channel = 0; channel < kChannels; ++channel) {
      const auto across = [&](int first) HWY_ATTR {
        return blend_linear(u - to_real(x), to_real(corners[first][channel]),
                            to_real(corners[first + 1][channel]));
      };
      const Wholes blend = truncated(blend_linear(v - to_real(y), across(0), across(2)));
      levels[channel] = hn::IfThenElse(beyond, corners[0][channel], blend & wholes(kWhiteLevel));
    }
    return levels;
  }

  /// The four pixels from (x, y) rightward in each of four rows, as they lie in memory.
  using Patch = std::array<std::array<Wholes, kChannels>, 4>;

  HWY_INLINE bool read_inner_patch(Wholes x, Wholes y, Patch& patch) const {
    x -= wholes(source_.corner.x);
    y -= wholes(source_.corner.y);
    const Wholes room =
        (wholes(source_.pixels.width - 4) - x) | (wholes(source_.pixels.height - 4) - y);
    if (!hn::AllFalse(kWhole, (x | y | room) < wholes(0))) return false;
    Wholes offsets;
    const Byte* row = locate(x, y, offsets);
    for (auto& words : patch) {
      for (int word = 0; word < kChannels; ++word) words[word] = gather(row + 4 * word, offsets);
      row += source_.pixels.stride;
    }
    return true;
  }

  HWY_NOINLINE void read_edge_patch(Wholes x, Wholes y, Patch& patch) const {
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
  }

  static HWY_INLINE bool is_white(const Patch& patch) {
    Wholes common = wholes(-1);
    for (const auto& words : patch) {
      for (const Wholes word : words) common &= word;
    }
    return hn::AllTrue(kWhole, common == wholes(-1));
  }

  HWY_INLINE Levels cubic(Reals u, Reals v) const {
    const Wholes x = truncated(u);
    const Wholes y = truncated(v);
    Patch patch;
    if (!read_inner_patch(x - wholes(1), y - wholes(1), patch)) {
      Patch at_edge;
      read_edge_patch(x - wholes(1), y - wholes(1), at_edge);
      patch = at_edge;
    }
    Levels levels;
    levels.fill(wholes(kWhiteLevel));
    if (is_white(patch)) return levels;
    const Reals across = u - to_real(x);
    for (int channel = 0; channel < kChannels; ++channel) {
      const auto row = [&](int number) HWY_ATTR {
        const Wholes* words = patch[number].data();
        return blend_cubic(across, byte_of(words, channel), byte_of(words, kChannels + channel),
                           byte_of(words, 2 * kChannels + channel),
                           byte_of(words, 3 * kChannels + channel));
      };
      levels[channel] = truncated(blend_cubic(v - to_real(y), row(0), row(1), row(2), row(3)));
    }
    return levels;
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
  const Wholes last_column = wholes(corner.x + target.width - 1);
  for (int y = 0; y < target.height; ++y) {
    const float down = static_cast<float>(corner.y + y) - warp.center_y;
    const Reals u_of_row = reals(down * warp.sine);
    const Reals v_of_row = reals(warp.center_y + down * warp.scale_y);
    Wholes columns = hn::Iota(kWhole, corner.x);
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
