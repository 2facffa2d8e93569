#pragma once

#include "framelane/image_view.h"
#include "modules/image/ops/color.h"

namespace framelane::ops::cpu {

/// Applies `transform` between images of one size and any two pixel formats. Alpha is kept, made
/// opaque, or flattened over `background`, as the formats require.
void recolor(const ImageView& input, const ColorTransform& transform, const Color& background,
             const ImageView& output);

}  // namespace framelane::ops::cpu
