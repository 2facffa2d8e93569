#ifndef FRAMELANE_RESIZE_FRAGMENT_H
#define FRAMELANE_RESIZE_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

/// Relates the positions along one axis of a resize. Distances are whole numbers, in units of which
/// an input pixel has 2 * output, so every device picks the same taps.
struct ResizeAxis {
  int input;    ///< Size in pixels.
  int output;   ///< Size in pixels.
  int reach;    ///< The distance at which the filter ends.
  int plateau;  ///< The largest value of TrapezoidFilter.
  float ratio;  ///< input / output.
  float half_inverse_output;
  float inverse_reach;

  /// From the centre of output pixel `to` to that of input pixel `from`. The products may wrap;
  /// their difference is small.
  FL_FN int distance(int from, int to) const {
    return static_cast<int>(static_cast<unsigned>(2 * from + 1) * static_cast<unsigned>(output) -
                            static_cast<unsigned>(2 * to + 1) * static_cast<unsigned>(input));
  }

  /// The first input position, inside the picture or not, whose distance exceeds `limit`.
  FL_FN int first_beyond(int limit, int to) const {
    // The estimate is off by one at most.
    const int guess = static_cast<int>(
        floorf((to + 0.5F) * ratio + static_cast<float>(limit) * half_inverse_output + 0.5F));
    const int found = distance(guess, to);
    return guess + (found <= limit ? 1 : 0) - (found - 2 * output > limit ? 1 : 0);
  }

  FL_FN int nearest(int to) const { return first_beyond(-output, to); }
  FL_FN int begin(int to) const { return clamp(first_beyond(-reach, to), 0, input); }
  FL_FN int end(int to) const { return clamp(first_beyond(reach - 1, to), 0, input); }
};

// A filter gives the relative weight at a distance within the axis's reach. kChunk is its usual
// number of taps.

/// Area coverage; with no plateau, linear interpolation.
struct TrapezoidFilter {
  static constexpr int kChunk = 2;

  static FL_FN float weight(const ResizeAxis& axis, int distance) {
    const int slope = axis.reach - (distance < 0 ? -distance : distance);
    return static_cast<float>(slope < axis.plateau ? slope : axis.plateau);
  }
};

/// Keys's cubic with a = -0.5.
struct CubicFilter {
  static constexpr int kChunk = 4;

  static FL_FN float weight(const ResizeAxis& axis, int distance) {
    const float t = fabsf(static_cast<float>(distance)) * (2.0F * axis.inverse_reach);
    return t < 1.0F ? (1.5F * t - 2.5F) * t * t + 1.0F
                    : -0.5F * (t - 1.0F) * (t - 2.0F) * (t - 2.0F);
  }
};

/// Three lobes: sinc(u) * sinc(3u), from one series for sinc(u) and the triple-angle formula.
struct LanczosFilter {
  static constexpr int kChunk = 6;

  static FL_FN float weight(const ResizeAxis& axis, int distance) {
    const float u = static_cast<float>(distance) * (3.14159265F * axis.inverse_reach);
    float sinc = 1.0F;
    FL_UNROLL
    for (int n = 16; n > 0; n -= 2) sinc = 1.0F - sinc * (u * u) * (1.0F / (n * (n + 1)));
    const float sine = sinc * u;
    return sinc * sinc * (1.0F - (4.0F / 3.0F) * sine * sine);
  }
};

/// The window is cut at the picture's edge, and its weights are scaled to sum to one.
template <class Filter, bool kAlpha>
struct ResizeFiltered {
  ResizeAxis across;
  ResizeAxis down;

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    const int right = across.end(x);
    const int top = down.begin(y);
    const int bottom = down.end(y);
    Pixel sum{};
    float total = 0;
    for (int left = across.begin(x); left < right; left += Filter::kChunk) {
      float weights[Filter::kChunk];
      float row_total = 0;
      FL_UNROLL
      for (int i = 0; i < Filter::kChunk; ++i) {
        weights[i] = left + i < right ? Filter::weight(across, across.distance(left + i, x)) : 0.0F;
        row_total += weights[i];
      }
      Pixel strip{};
      float column_total = 0;
      for (int row = top; row < bottom; ++row) {
        Pixel line{};
        FL_UNROLL
        for (int i = 0; i < Filter::kChunk; ++i) {
          if (left + i < right)
            line = line + premultiply<kAlpha>(in.at(left + i, row)) * weights[i];
        }
        const float weight = Filter::weight(down, down.distance(row, y));
        strip = strip + line * weight;
        column_total += weight;
      }
      sum = sum + strip;
      total += row_total * column_total;
    }
    return saturate(unpremultiply<kAlpha>(sum * (1.0F / total)));
  }
};

struct ResizeNearest {
  ResizeAxis across;
  ResizeAxis down;

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    return in.at(across.nearest(x), down.nearest(y));
  }
};

/// The input is exactly twice the output's size.
template <bool kAlpha>
struct ResizeHalf {
  int unused;  // Arguments are whole 4-byte words.

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    // With `| 1` rather than `+ 1`, NVRTC sees which pixels share their chroma and their loads.
    const Pixel upper =
        premultiply<kAlpha>(in.at(2 * x, 2 * y)) + premultiply<kAlpha>(in.at(2 * x | 1, 2 * y));
    const Pixel lower = premultiply<kAlpha>(in.at(2 * x, 2 * y | 1)) +
                        premultiply<kAlpha>(in.at(2 * x | 1, 2 * y | 1));
    const Pixel mean = (upper + lower) * 0.25F;
    return kAlpha ? saturate(unpremultiply<kAlpha>(mean)) : mean;
  }
};

}  // namespace framelane::kernel

#endif
