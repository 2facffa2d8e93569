// The vectorised row kernels of colour changes. Inputs and outputs never overlap.
#pragma once

#include <array>
#include <optional>

#include "modules/image/ops/color.h"
#include "modules/image/ops/cpu/plane_view.h"

namespace framelane::ops::cpu {

/// A row for each channel.
using ChannelRows = std::array<const uint8_t*, 4>;
using WritableChannelRows = std::array<uint8_t*, 4>;

/// Parts `count` pixels of two to four channels, with `bytes` in a sample, into their channels.
void split_channels(const uint8_t* in, size_t count, int channels, int bytes,
                    const WritableChannelRows& out);
void merge_channels(const ChannelRows& in, size_t count, int channels, int bytes, uint8_t* out);

/// Multiplies the colour samples by `gain` and adds `bias` levels.
void scale_plane(const PlaneView& in, float gain, float bias, const PlaneView& out);

/// A matrix from three input levels to one or three output levels.
struct ChannelMix {
  Depth from;
  Depth to;
  int outputs = 3;
  std::array<std::array<float, 4>, 3> matrix{};
  /// If set, in input levels, the fourth input is alpha and the colour goes over this first.
  std::optional<std::array<float, 3>> background;
};

inline ChannelMix in_levels(const ColorTransform& transform, Depth from, Depth to, int outputs) {
  ChannelMix mix{.from = from, .to = to, .outputs = outputs};
  for (int row = 0; row < 3; ++row) {
    for (int c = 0; c < 3; ++c) mix.matrix[row][c] = transform.m[row][c] * to.max / from.max;
    mix.matrix[row][3] = transform.m[row][3] * to.max;
  }
  return mix;
}

void mix_channels(const ChannelMix& mix, const ChannelRows& in, size_t count,
                  const WritableChannelRows& out);

}  // namespace framelane::ops::cpu
