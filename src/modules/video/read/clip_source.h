#pragma once

#include "modules/video/read/clip.h"
#include "modules/video/read/video_inputs.h"

namespace framelane::video {

struct ClipSourceOptions {
  VideoInputs inputs;
  std::shared_ptr<InputSelection> selection;
  ClipOptions clip;
  int streams = 1;  ///< How many files are open at once.
  uint32_t first_stream = 0;
  bool sound = true;
  bool autorotate = true;
  bool realtime = false;
  bool linger = false;         ///< For one file that can be sought in, and is played once.
  double timeout_seconds = 0;  ///< For a web server that stays silent.
};

/// Sends each input as a stream, taking a picture from each open one in turn. Knows the command
/// `seek`, and if it lingers those of framelane/presentation.h.
std::unique_ptr<Step> make_clip_source(ClipSourceOptions options);

}  // namespace framelane::video
