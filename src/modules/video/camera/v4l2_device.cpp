#include "modules/video/camera/v4l2_device.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <optional>

namespace framelane::video {
namespace {

constexpr const char* kCannotOpen = "E680";
constexpr const char* kWrongNode = "E681";
constexpr const char* kFindCamera =
    "Plug a camera in, or choose another; `v4l2-ctl --list-devices` shows them.";
constexpr const char* kFindOutput =
    "Make a virtual camera with `modprobe v4l2loopback exclusive_caps=1 video_nr=10`, and give "
    "device=/dev/video10. It takes one writer at a time.";

/// Why a node with these capabilities is no camera; null if it is one.
const char* objection_to_capture(uint32_t has) {
  if ((has & (V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE)) != 0) {
    return "is a codec or a scaler, not a camera";
  }
  if ((has & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) == 0) {
    return (has & V4L2_CAP_META_CAPTURE) != 0 ? "gives a camera's metadata, not its pictures"
                                              : "captures no video";
  }
  return (has & V4L2_CAP_STREAMING) == 0 ? "cannot stream into mapped buffers" : nullptr;
}

const char* objection_to_output(uint32_t has) {
  if ((has & V4L2_CAP_VIDEO_OUTPUT) == 0) return "is no video output, or already has a writer";
  return (has & V4L2_CAP_READWRITE) == 0 ? "does not take pictures through write()" : nullptr;
}

const char* advice_for(V4l2Device::Use use) {
  return use == V4l2Device::Use::Capture ? kFindCamera : kFindOutput;
}

std::string node_path(int number) { return fmt::format("/dev/video{}", number); }

}  // namespace

V4l2Device::V4l2Device(std::string path, Use use)
    : path_(std::move(path)),
      descriptor_(
          TEMP_FAILURE_RETRY(open(path_.c_str(), O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC))) {
  if (!descriptor_) {
    const int error = errno;
    if (error == EBUSY) throw failure(error, "open it");
    throw Error(kCannotOpen, fmt::format("cannot open {}: {}", path_, io::error_text(error)),
                error == EACCES || error == EPERM
                    ? "Join the group that owns it, usually `video`, and log in again."
                    : advice_for(use));
  }
  v4l2_capability capability{};
  if (ask(VIDIOC_QUERYCAP, &capability) != 0) {
    throw Error(kWrongNode, path_ + " is not a Video4Linux device", advice_for(use));
  }
  check_capabilities(capability, use);
}

void V4l2Device::check_capabilities(const v4l2_capability& capability, Use use) {
  // `capabilities` covers all the nodes of the hardware, and so hides what this one is.
  const uint32_t has = (capability.capabilities & V4L2_CAP_DEVICE_CAPS) != 0
                           ? capability.device_caps
                           : capability.capabilities;
  const char* objection =
      use == Use::Capture ? objection_to_capture(has) : objection_to_output(has);
  if (objection != nullptr) {
    throw Error(kWrongNode, fmt::format("{} {}", path_, objection), advice_for(use));
  }
  if (use == Use::Output) {
    type_ = V4L2_BUF_TYPE_VIDEO_OUTPUT;
  } else if ((has & V4L2_CAP_VIDEO_CAPTURE) == 0) {
    type_ = V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
  }
}

V4l2Device V4l2Device::open_camera(int number) {
  if (number >= 0) return {node_path(number), Use::Capture};
  std::optional<Diagnostic> first_obstacle;
  for (int node = 0; node <= kLastVideoNode; ++node) {
    if (access(node_path(node).c_str(), F_OK) != 0) continue;
    try {
      return {node_path(node), Use::Capture};
    } catch (const Error& error) {
      const Diagnostic& obstacle = error.diagnostic();
      if (!first_obstacle && obstacle.code != kWrongNode) first_obstacle = obstacle;
    }
  }
  if (first_obstacle) throw Error(*first_obstacle);
  throw Error(kCannotOpen, "there is no camera: no /dev/video* node captures video", kFindCamera);
}

int V4l2Device::ask(unsigned long request, void* argument) const {
  return TEMP_FAILURE_RETRY(ioctl(descriptor(), request, argument)) < 0 ? errno : 0;
}

void V4l2Device::require(unsigned long request, void* argument, const char* action) const {
  if (const int error = ask(request, argument); error != 0) throw failure(error, action);
}

int V4l2Device::wait_for(short events, std::chrono::milliseconds timeout) const {
  pollfd watched{.fd = descriptor(), .events = events};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0 ? watched.revents : 0;
}

Error V4l2Device::failure(int error, const char* action) const {
  if (error == EBUSY) {
    return {"E682", fmt::format("{} is busy: cannot {}", path_, action),
            fmt::format("Close the program that uses it; `fuser {}` names it. Within a pipeline, "
                        "branch from one module.",
                        path_)};
  }
  if (error == ENODEV || error == ENXIO) {
    return {"E684", path_ + " was unplugged", "Plug it in, and run again."};
  }
  return {"E684", fmt::format("{}: cannot {}: {}", path_, action, io::error_text(error)),
          error == ENOSPC ? "Its USB bus is full: use format=mjpeg, a smaller size or another port."
                          : "`dmesg` may show the driver's reason."};
}

}  // namespace framelane::video
