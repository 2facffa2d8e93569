#ifndef FRAMELANE_WARP_FRAGMENT_H
#define FRAMELANE_WARP_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

/// A 64-bit fixed-point number in 4-byte fields. Positions are computed in integers so that every
/// device picks the same pixels.
struct WarpNumber {
  static constexpr int kFractionBits = 28;
  static constexpr long long kOne = 1LL << kFractionBits;

  unsigned low;
  int high;

  FL_FN long long value() const { return high * (1LL << 32) + low; }
};

/// One input coordinate as a function of the output position.
struct WarpRow {
  WarpNumber per_x;
  WarpNumber per_y;
  WarpNumber offset;

  FL_FN long long at(int x, int y) const {
    return per_x.value() * x + per_y.value() * y + offset.value();
  }
};

/// Everything outside the input is `background`, and blends with the pixels at its edge.
template <bool kLinear, bool kAlpha>
struct WarpAffine {
  WarpRow source_x;
  WarpRow source_y;
  Pixel background;

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    constexpr long long kRounding = kLinear ? 0 : WarpNumber::kOne / 2;
    const long long u = source_x.at(x, y) + kRounding;
    const long long v = source_y.at(x, y) + kRounding;
    const long long column = u >> WarpNumber::kFractionBits;
    const long long row = v >> WarpNumber::kFractionBits;
    if (column < -1 || row < -1 || column >= in.width() || row >= in.height()) return background;
    const int left = static_cast<int>(column);
    const int top = static_cast<int>(row);
    if (!kLinear) return sample(in, left, top);

    const float right = fraction(u);
    const float bottom = fraction(v);
    const Pixel upper = blend(in, left, top, right);
    const Pixel lower = blend(in, left, top + 1, right);
    return saturate(unpremultiply<kAlpha>(upper * (1.0F - bottom) + lower * bottom));
  }

  static FL_FN float fraction(long long position) {
    return static_cast<int>(position & (WarpNumber::kOne - 1)) * (1.0F / WarpNumber::kOne);
  }

  template <class Input>
  FL_FN Pixel sample(const Input& in, int x, int y) const {
    if (x < 0 || y < 0 || x >= in.width() || y >= in.height()) return background;
    return in.at(x, y);
  }

  template <class Input>
  FL_FN Pixel blend(const Input& in, int x, int y, float share_of_next) const {
    return premultiply<kAlpha>(sample(in, x, y)) * (1.0F - share_of_next) +
           premultiply<kAlpha>(sample(in, x + 1, y)) * share_of_next;
  }
};

}  // namespace framelane::kernel

#endif
