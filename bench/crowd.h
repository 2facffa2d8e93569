// Made-up people, as a pose detector would report them.
#pragma once

#include "framelane/frame.h"

namespace framelane::bench {

inline constexpr int kCrowdSize = 32;
/// The motion comes round, so the last frame leads into the first.
inline constexpr int kCrowdFrames = 256;

/// Detections with COCO-17 keypoints, in host memory. The people walk in rows and pass partly in
/// front of one another; their joints jitter, and now and then their scores are low.
Payload crowd_frame(int frame);
/// Who the detection at `place` of that frame is, as their order changes in every frame.
int person_at(int frame, int place);

}  // namespace framelane::bench
