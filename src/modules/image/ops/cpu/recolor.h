#pragma once

#include <optional>

#include "framelane/image_view.h"
#include "modules/image/ops/color.h"

namespace framelane::ops::cpu {

/// Applies `transform` between images of one size and any two pixel formats. Alpha is kept, made
/// opaque, or flattened over `background`, as the formats require. With `hdr_to_rgb`, that turns
/// the input into R, G and B first, and those are tone-mapped. From YUV to RGB, `transform` is a
/// conversion().
void recolor(const ImageView& input, const ColorTransform& transform, const Color& background,
             const ImageView& output, const std::optional<ColorTransform>& hdr_to_rgb = {});

}  // namespace framelane::ops::cpu
