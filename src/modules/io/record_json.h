#pragma once

#include <string>

#include "framelane/frame.h"

namespace framelane::io {

/// A frame of records as one line of JSON, with its line break:
/// `{"frame":0,"source":"a.jpg","detections":[{"box":[1,2,3,4],"score":0.5}]}`. NaN, infinity and
/// a missing source are null. Throws Error if the layout does not fit its records.
std::string records_to_json_line(const FrameData& frame);
/// The same, with `"stream"` after the source, and `"time"` in seconds for a timed frame.
std::string records_to_json_line_with_stream(const FrameData& frame);

}  // namespace framelane::io
