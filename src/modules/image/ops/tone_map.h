// Between high and standard dynamic range. The arithmetic is in fragments/tone_fragment.h.
#pragma once

#include "modules/image/ops/color.h"

namespace framelane::ops {

/// Converts a PQ or HLG picture to an SDR one of the same size and any pixel format. Alpha is
/// treated as by cpu::recolor().
void tone_map(const ImageView& input, const Color& background, const ImageView& output);
/// The same as a point fragment.
Fragment tone_map_fragment(const FragmentSite& site, const Color& background);

/// The R, G and B that show an sRGB colour under `transfer`, with white as the reference white.
Color with_transfer(const Color& color, ColorTransfer transfer);

}  // namespace framelane::ops
