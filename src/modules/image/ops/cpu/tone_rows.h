// The vectorised row kernel of tone mapping.
#pragma once

#include "modules/image/ops/cpu/color_rows.h"

namespace framelane::ops::cpu {

inline constexpr Depth kToneDepth{.bytes = 2, .max = 65535};

/// What kernel::tone_map() does, from polynomials, for rows of R, G and B in kToneDepth. `transfer`
/// is PQ or HLG. Inputs and outputs do not overlap.
void tone_map_rows(ColorTransfer transfer, const ChannelRows& in, size_t count,
                   const WritableChannelRows& out);

}  // namespace framelane::ops::cpu
