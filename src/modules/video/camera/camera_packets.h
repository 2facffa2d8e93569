#pragma once

#include <optional>
#include <span>
#include <vector>

#include "modules/video/av/packet.h"
#include "modules/video/camera/v4l2_format.h"

namespace framelane::video {

/// What a camera's frames have in common, compressed or not. `rate` is zero when unknown.
std::shared_ptr<const Track> make_camera_track(const DeviceFormat& format, double rate);

/// Copies a camera's compressed frames into packets. It finds the key frames itself, since USB
/// cameras do not mark them. Each gets the parameter sets, which some cameras send only once, so
/// that decoding can start at any.
class CameraPackets {
 public:
  explicit CameraPackets(std::shared_ptr<const Track> track) : track_(std::move(track)) {}

  /// Whether `bytes` can be a frame of the track's codec.
  bool is_plausible(std::span<const uint8_t> bytes) const;
  /// Nothing for headers with no picture; they join the next one.
  std::optional<Packet> pack(std::span<const uint8_t> bytes, const FrameInfo& info);

 private:
  const std::shared_ptr<const Track> track_;
  std::vector<uint8_t> pending_;
  std::vector<uint8_t> parameter_sets_;  ///< The latest.
};

}  // namespace framelane::video
