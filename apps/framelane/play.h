// `framelane play`: a video, a stream, photos or a pipeline, in a window.
#pragma once

#include "commands.h"

namespace framelane::cli {

struct PlayArguments {
  RunArguments run;  ///< Its pipeline's words may name a source instead.
  bool paused = false;
  bool fullscreen = false;
  bool hold = false;
};

ExitStatus play(const PlayArguments& arguments);

}  // namespace framelane::cli
