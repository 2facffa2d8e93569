#include "modules/video/camera/camera_mode.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

namespace framelane::video {
namespace {

double rate_of(v4l2_fract interval) {
  return interval.numerator > 0 ? static_cast<double>(interval.denominator) / interval.numerator
                                : 0;
}

int64_t size_distance(const CameraMode& mode, const ModeRequest& request) {
  return std::abs(int64_t{mode.width} - request.width) +
         std::abs(int64_t{mode.height} - request.height);
}

int nearest_step(uint32_t wanted, uint32_t least, uint32_t most, uint32_t step) {
  const uint32_t within = std::max(least, std::min(wanted, most));
  return static_cast<int>(within - (within - least) % std::max(step, 1U));
}

/// A driver that lists no sizes is taken to have the one that was asked for.
std::vector<CameraMode> modes_of(const V4l2Device& camera, const Encoding& encoding,
                                 const ModeRequest& request) {
  std::vector<CameraMode> modes;
  for (v4l2_frmsizeenum size{.pixel_format = encoding.fourcc};
       camera.ask(VIDIOC_ENUM_FRAMESIZES, &size) == 0; ++size.index) {
    if (size.type != V4L2_FRMSIZE_TYPE_DISCRETE) {
      const v4l2_frmsize_stepwise& range = size.stepwise;
      return {
          {&encoding,
           nearest_step(request.width, range.min_width, range.max_width, range.step_width),
           nearest_step(request.height, range.min_height, range.max_height, range.step_height)}};
    }
    modes.push_back(
        {&encoding, static_cast<int>(size.discrete.width), static_cast<int>(size.discrete.height)});
  }
  if (modes.empty()) modes.push_back({&encoding, request.width, request.height});
  return modes;
}

/// By how much the mode's highest rate misses `fps`; zero if the driver lists none.
double shortfall(const V4l2Device& camera, const CameraMode& mode, double fps) {
  double highest = 0;
  for (v4l2_frmivalenum interval{.pixel_format = mode.encoding->fourcc,
                        .width = static_cast<uint32_t>(mode.width),
                        .height = static_cast<uint32_t>(mode.height)};
       camera.ask(VIDIOC_ENUM_FRAMEINTERVALS, &interval) == 0; ++interval.index) {
    const bool is_discrete = interval.type == V4L2_FRMIVAL_TYPE_DISCRETE;
    highest = std::max(highest, rate_of(is_discrete ? interval.discrete : interval.stepwise.min));
    if (!is_discrete) break;
  }
  return highest == 0 || highest > fps || is_same_rate(highest, fps) ? 0 : fps - highest;
}

}  // namespace

CameraMode choose_mode(const V4l2Device& camera, const ModeRequest& request) {
  std::vector<std::string> offered;
  std::vector<CameraMode> modes;
  for (v4l2_fmtdesc format{.type = camera.type()}; camera.ask(VIDIOC_ENUM_FMT, &format) == 0;
       ++format.index) {
    offered.push_back(encoding_name(format.pixelformat));
    const Encoding* encoding = find_encoding(format.pixelformat);
    if (encoding == nullptr || !request.allows(*encoding)) continue;
    std::ranges::copy(modes_of(camera, *encoding, request), std::back_inserter(modes));
  }
  if (modes.empty()) {
    throw Error("E683",
                fmt::format("{} does not give {}; it offers {}", camera.path(), request.allowed,
                            offered.empty() ? "nothing" : fmt::to_string(fmt::join(offered, ", "))),
                "Set format to one of those that `framelane describe WebCamSource` lists too.");
  }
  return std::ranges::min(modes, {}, [&](const CameraMode& mode) {
    return std::tuple(size_distance(mode, request), shortfall(camera, mode, request.fps),
                      mode.encoding);
  });
}

double set_rate(const V4l2Device& device, double fps) {
  constexpr uint32_t kPrecision = 1000;
  v4l2_streamparm parameters{.type = device.type(), .parm = {.raw_data = {}}};
  if (device.ask(VIDIOC_G_PARM, &parameters) != 0) return 0;
  v4l2_fract& interval = V4L2_TYPE_IS_OUTPUT(device.type()) ? parameters.parm.output.timeperframe
                                                            : parameters.parm.capture.timeperframe;
  const double before = rate_of(interval);
  interval = {kPrecision, static_cast<uint32_t>(std::lround(fps * kPrecision))};
  return device.ask(VIDIOC_S_PARM, &parameters) == 0 ? rate_of(interval) : before;
}

bool is_same_rate(double a, double b) { return std::abs(a - b) <= 0.01 * std::max(a, b); }

}  // namespace framelane::video
