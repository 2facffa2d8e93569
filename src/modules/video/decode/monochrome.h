#pragma once

#include "modules/video/av/library.h"

namespace framelane::video {

/// Whether the track's headers say H.264 with no chroma, which FFmpeg calls 4:2:0 all the same.
bool is_monochrome_h264(const AVCodecParameters& parameters);

}  // namespace framelane::video
