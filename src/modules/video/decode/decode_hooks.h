#pragma once

#include <functional>

#include "framelane/step.h"
#include "modules/video/av/library.h"

namespace framelane::video {

/// For a module that wants more of a software decoder than its pictures.
struct DecodeHooks {
  /// Called before each decoder opens. An Error refuses the track.
  std::function<void(AVCodecContext&)> adjust;
  /// What to attach to the picture's frame, which is sent with `orientation` undone. Streams call
  /// it at the same time.
  std::function<Attachment(const AVFrame& picture, int orientation, StepContext&)> annotate;
  bool sends_pixels = true;  ///< If not, frames have attachments and no content.
};

}  // namespace framelane::video
