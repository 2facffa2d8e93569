// Frames of detections and of tracks, for the modules that make and read them.
#pragma once

#include <memory>
#include <string_view>

#include "framelane/frame.h"
#include "framelane/kernel/detection.h"

namespace framelane {

/// Of the records named `detections`: `box`, `score`, `class` and `keypoints`.
std::shared_ptr<const RecordLayout> detection_layout(int keypoint_count);

/// Of the records named `tracks`: the same, with `id`, `detection` and `age`.
std::shared_ptr<const RecordLayout> track_layout(int keypoint_count);

/// The payload attachment of a frame of tracks that holds a kernel::Trail for each, in their order.
/// It is a tensor of bytes, with a row for each record that the frame has room for.
inline constexpr std::string_view kTrailsAttachment = "trails";

/// A view of a payload in any memory, which is not read. Throws Error unless it has a header and
/// records with a detection_layout() or a track_layout().
kernel::DetectionList detections_in(const Payload& payload);

}  // namespace framelane
