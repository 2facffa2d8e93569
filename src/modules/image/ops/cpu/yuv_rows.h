// The commonest conversion of video in one pass: 8-bit YUV with shared chroma to interleaved RGB.
#pragma once

#include "modules/image/ops/cpu/color_rows.h"

namespace framelane::ops::cpu {

inline constexpr int kNarrowestYuvRow = 64;

/// `mix` is a standard's, in which every row has one gain for luma, red has no U and blue no V.
/// The rows of U and V have one sample for two pixels. `count` is even, and at least
/// kNarrowestYuvRow. `to` is 8-bit RGB or BGR, with or without alpha.
void yuv_row_to_rgb(const ChannelMix& mix, const ChannelRows& in, size_t count, PixelFormat to,
                    uint8_t* out);

}  // namespace framelane::ops::cpu
