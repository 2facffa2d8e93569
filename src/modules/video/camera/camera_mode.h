// Which of a camera's formats, sizes and rates to use.
#pragma once

#include <functional>

#include "modules/video/camera/v4l2_format.h"

namespace framelane::video {

struct ModeRequest {
  int width = 0;
  int height = 0;
  double fps = 0;
  std::function<bool(const Encoding&)> allows;
  std::string allowed;  ///< The same in words, for messages.
};

struct CameraMode {
  const Encoding* encoding = nullptr;
  int width = 0;
  int height = 0;
};

/// The mode nearest in size; of those, one that reaches the rate; of those, the best encoding.
/// Changes nothing, so it works on a camera that is in use. Throws Error if none is allowed.
CameraMode choose_mode(const V4l2Device& camera, const ModeRequest& request);

/// Asks for a rate, and returns the one that the driver has; zero if it does not say.
double set_rate(const V4l2Device& device, double fps);

/// Whether two rates differ by no more than 30 and 29.97 do, or so.
bool is_same_rate(double a, double b);

}  // namespace framelane::video
