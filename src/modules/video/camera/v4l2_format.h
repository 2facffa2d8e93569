// Video4Linux's formats as ours.
#pragma once

#include <linux/videodev2.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "framelane/image_view.h"
#include "modules/video/camera/v4l2_device.h"

namespace framelane::video {

/// A way in which a driver fills a buffer.
struct Encoding {
  uint32_t fourcc;
  std::optional<PixelFormat> pixels;  ///< Unset for a compressed one...
  std::string_view codec;             ///< ...which has this instead.
  bool has_separate_planes = false;   ///< Each in a memory of its own.

  std::string_view name() const { return pixels ? to_string(*pixels) : codec; }
};

/// All that we take, the best first.
std::span<const Encoding> encodings();
/// Null for one that we do not take.
const Encoding* find_encoding(uint32_t fourcc);
/// Our name for it, or else its four letters.
std::string encoding_name(uint32_t fourcc);

/// What a driver has agreed to.
struct DeviceFormat {
  const Encoding* encoding = nullptr;
  ImageFormat image;  ///< Its `pixels` mean nothing for a compressed encoding.
  /// Of each memory; zero where the driver does not say.
  std::array<size_t, kMaxPlanes> strides{};
  size_t buffer_size = 0;  ///< Of the first memory.

  /// How many memories a buffer has.
  int memories() const;
  /// The picture in a buffer's memories, or nothing if they are too short for it.
  std::optional<std::array<Plane, kMaxPlanes>> locate(
      std::span<const std::span<uint8_t>> filled) const;
};

/// Asks for `encoding` at a size. The driver may answer with others; YUV sent to it is declared as
/// BT.601 with limited range. Throws Error, also for an answer that we cannot use.
DeviceFormat set_format(const V4l2Device& device, const Encoding& encoding, int width, int height);

}  // namespace framelane::video
