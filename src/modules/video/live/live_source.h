#pragma once

#include <functional>
#include <memory>

#include "modules/video/live/live_thread.h"

namespace framelane::video {

/// Pushes a stream's frames, with their indexes and times, into `thread.buffer()` until
/// `thread.stop_requested()`, which it asks at least every kStopCheckInterval. By returning it ends
/// the stream; by throwing Error it fails the stream, after the frames that it has pushed.
using LiveReceiver = std::function<void(LiveThread& thread)>;

/// A source step for frames that come whether or not the pipeline is ready. `receive` runs on a
/// thread of its own from the first produce() on. The step sends the BeginStream, Flush and
/// EndStream events of `stream`, counts `dropped`, and warns at the first drop. With
/// `keeps_backlog`, it sends the frames that are waiting when the run is stopped.
std::unique_ptr<Step> make_live_source(FrameInfo stream, const LiveLimits& limits,
                                       LiveReceiver receive, bool keeps_backlog = false);

}  // namespace framelane::video
