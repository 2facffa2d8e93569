#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framelane/properties.h"
#include "framelane/schema.h"
#include "modules/video/av/library.h"

namespace framelane::video {

/// x264's names, fastest first.
inline constexpr const char* kPresets[] = {"ultrafast", "superfast", "veryfast", "faster",  "fast",
                                           "medium",    "slow",      "slower",   "veryslow"};

struct EncodeSettings {
  std::string codec = "h264";
  std::string encoder = "auto";  ///< `software`, `nvenc`, `v4l2`, or FFmpeg's name for one.
  bool falls_back = false;       ///< To software, when the hardware asked for does not open.
  int quality = 70;
  int64_t bitrate = 0;  ///< Bits a second. Zero goes by `quality`.
  int preset = 2;       ///< A position in kPresets.
  std::optional<int> gop;
  std::optional<int> b_frames;
  std::string profile;
  std::optional<double> fps;
  int64_t keyframe_interval_ns = 0;
  std::optional<bool> low_delay;
  Options options;  ///< The user's, for FFmpeg's encoder.

  /// The layouts of the pictures that it takes.
  PixelFormatSet formats() const;
};

/// A property that names a codec.
PropertySpec codec_property(std::string name, std::string help);
/// The rest of VideoEncode's properties. None has a default, so a sink can pass on those given.
std::vector<PropertySpec> encoder_properties();

/// The codec of the FFmpeg encoder that the `encoder` property names; empty if it names none.
/// Throws Error for an unknown name.
std::string codec_of_named_encoder(const Properties& properties);
/// Reads encoder_properties(). Throws Error if they contradict each other or `codec`.
EncodeSettings read_encode_settings(const Properties& properties, std::string codec);
/// From VideoEncode's properties.
EncodeSettings video_encode_settings(const Properties& properties);
/// From H264EncoderNVCodec's.
EncodeSettings nvcodec_settings(const Properties& properties);

}  // namespace framelane::video
