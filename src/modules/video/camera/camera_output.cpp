#include "modules/video/camera/camera_output.h"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>

#include "core/dma_buffer.h"
#include "modules/video/camera/camera_mode.h"
#include "modules/video/live/live_buffer.h"

namespace framelane::video {
namespace {

constexpr std::chrono::seconds kLongestWait{10};

int even_side(int side) { return std::max(side / 2 * 2, 2); }

}  // namespace

CameraOutput::CameraOutput(const V4l2Device& device, const ImageFormat& first, double fps)
    : device_(device) {
  const Encoding& wanted = *std::ranges::find(encodings(), first.pixels, &Encoding::pixels);
  const DeviceFormat agreed =
      set_format(device, wanted, even_side(first.width), even_side(first.height));
  set_rate(device, fps);
  bytes_.resize(std::max(agreed.buffer_size, agreed.image.packed_bytes()));
  const std::span<uint8_t> memory(bytes_);
  const bool is_one_picture = agreed.encoding->pixels && !agreed.encoding->has_separate_planes;
  const auto planes = is_one_picture ? agreed.locate({&memory, 1}) : std::nullopt;
  if (!planes) {
    throw Error("E683",
                fmt::format("{} was asked for {}, and keeps to {} in a form that cannot be written",
                            device.path(), wanted.name(), agreed.encoding->name()),
                "Close the programs that have it open, and run again.");
  }
  picture_ = {.format = agreed.image, .planes = *planes};
}

void CameraOutput::write(const Payload& picture, const std::function<bool()>& should_give_up) {
  copy_content(picture, picture_);
  const LiveClock::time_point deadline = LiveClock::now() + kLongestWait;
  for (std::span<const uint8_t> left = bytes_; !left.empty() && !should_give_up();) {
    const ssize_t written = ::write(device_.descriptor(), left.data(), left.size());
    if (written > 0) {
      left = left.subspan(written);
    } else if (written < 0 && errno != EAGAIN && errno != EINTR) {
      throw device_.failure(errno, "write a picture");
    } else if (LiveClock::now() < deadline) {
      device_.wait_for(POLLOUT, kStopCheckInterval);
    } else {
      throw Error("E685",
                  fmt::format("{} took no picture for {} s", device_.path(), kLongestWait.count()),
                  "Check whatever reads from it.");
    }
  }
}

}  // namespace framelane::video
