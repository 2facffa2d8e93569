#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "modules/image/ops/cpu/color_rows.h"

namespace framelane::tensor {

/// Where one sample of each pixel goes, as level * gain + bias.
struct FloatPlane {
  float* to;
  float gain;
  float bias;
  size_t ahead = 0;  ///< From `to` to the row that is written next, which the cache is asked for.
};

/// The commonest input of a network, in vector code: from `count` pixels of three samples to three
/// planes. Returns false, having done nothing, for a short row or on a processor that would round
/// otherwise than fmaf.
bool spread_to_float_planes(const uint8_t* pixels, size_t count,
                            const std::array<FloatPlane, 3>& planes);

/// Whether mix_to_float_planes takes rows of `count` pixels.
bool can_mix_to_float_planes(const ops::cpu::ChannelMix& mix, size_t count);
/// The same from three planes, by way of the very levels that mix_channels would give.
void mix_to_float_planes(const ops::cpu::ChannelMix& mix, const ops::cpu::ChannelRows& in,
                         size_t count, const std::array<FloatPlane, 3>& planes);

}  // namespace framelane::tensor
