// FFmpeg's pictures as ours, and back.
#pragma once

#include <optional>

#include "framelane/frame.h"
#include "modules/video/av/library.h"

struct SwsContext;

namespace framelane::video {

/// Nothing for a layout that the engine lacks.
std::optional<PixelFormat> from_ffmpeg(AVPixelFormat pixels);
/// AV_PIX_FMT_NONE for a layout that FFmpeg lacks.
AVPixelFormat to_ffmpeg(PixelFormat pixels);

/// The size and colour tags of `picture`, in the layout `pixels`. Untagged YUV has limited range,
/// and BT.709's matrix when it is larger than standard definition, else BT.601's.
ImageFormat format_of(const AVFrame& picture, PixelFormat pixels);

/// Shares the planes of a picture in host memory, which has the layout that `format` says.
Payload share_planes(AvFrame picture, const ImageFormat& format);
/// A picture with the tags and the planes of `image`, whose buffer it keeps alive.
AvFrame to_picture(const Payload& image);

/// Converts and scales on the CPU, for layouts and sizes that no plan can foresee.
class Rescaler {
 public:
  /// Throws Error if FFmpeg cannot.
  void convert(const AVFrame& from, const ImageView& to);

 private:
  std::shared_ptr<SwsContext> context_;
  ImageFormat from_;
  ImageFormat to_;
  int from_pixels_ = AV_PIX_FMT_NONE;
};

}  // namespace framelane::video
