#pragma once

#include "framelane/schema.h"
#include "modules/video/record/moment.h"
#include "modules/video/record/player.h"

namespace framelane::video {

struct PlaybackOptions {
  /// Its range, its first file and its listener for trouble are set by the step.
  PlayerOptions player;
  MomentRange range;
  bool loops = false;
  bool realtime = false;
  bool gives_live_times = false;
  std::chrono::duration<double> follow_interval{};
  uint32_t stream = 0;
};

/// Mp4ReaderSource's step, which takes the command `seek` with a `time`.
std::unique_ptr<Step> make_playback_step(Catalog catalog, PlaybackOptions options);

}  // namespace framelane::video
