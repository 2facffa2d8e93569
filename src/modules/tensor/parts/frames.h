// Making and reading tensor frames.
#pragma once

#include <memory>
#include <vector>

#include "framelane/frame.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::tensor {

/// The format to allocate for a frame of these tensors, whose offsets are set.
TensorFormat content_format(const TensorSet& tensors);

/// `from`'s identity and attachments, with `content`, which holds `tensors`.
Frame make_tensor_frame(const Frame& from, Payload content,
                        std::shared_ptr<const TensorSet> tensors);

/// The frame's own TensorSet; or, if it has none, one for its content as a single dense tensor.
/// Throws Error E501 if the frame holds no tensors, or fewer bytes than they need.
std::shared_ptr<const TensorSet> tensors_of(const FrameData& frame);

}  // namespace framelane::tensor
