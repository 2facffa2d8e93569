#pragma once

#include "framelane/format.h"

namespace framelane {

/// For an input that takes anything, as long as the planner has it decoded.
inline constexpr KindSet kDecodedKinds{FrameKind::Empty, FrameKind::Image, FrameKind::Tensor,
                                       FrameKind::Audio, FrameKind::Records};

}  // namespace framelane
