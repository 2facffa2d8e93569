#pragma once

#include <string_view>
#include <vector>

#include "framelane/frame.h"

namespace framelane {

/// Attached to the frames of the module Batch: which frame each entry of the first axis was.
struct BatchMembers {
  static constexpr std::string_view kAttachmentName = "batch-members";
  std::vector<FrameInfo> frames;
};

}  // namespace framelane
