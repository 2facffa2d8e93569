#pragma once

#include <functional>
#include <memory>

#include "framelane/step.h"
#include "modules/video/av/picture.h"
#include "modules/video/encode/encoder_choice.h"

namespace framelane::video {

/// How one stream's pictures get from device memory to an encoder.
class DeviceFeed {
 public:
  virtual ~DeviceFeed() = default;
  /// Before the encoder opens, whose size and `pix_fmt` are set. Throws Error.
  virtual void attach(AVCodecContext& encoder) = 0;
  /// A picture of the encoder's size.
  virtual AvFrame picture_of(const ImageView& image, StepContext& context) = 0;
};

/// Copies `from` to the top left of `to`, which may have one more column and row of luma. Those
/// repeat the last ones.
void copy_padded(const ImageView& from, const AVFrame& to,
                 const std::function<void(const CopyRegion&)>& copy);

/// One of FFmpeg's encoders, from its opening until it is drained.
class Encoder {
 public:
  using Receiver = std::function<void(AvPacket)>;

  /// `feed` is null for pictures on the host, or else outlives it. Throws Error with the bare
  /// reason why it does not open.
  Encoder(const Candidate& candidate, const EncodeSettings& settings, const StreamShape& shape,
          DeviceFeed* feed);
  ~Encoder();

  const AVCodecContext& context() const { return *context_; }
  /// Hands over the packets that `image` completes. Throws Error.
  void encode(const Payload& image, int64_t time, bool as_key, StepContext& context,
              const Receiver& receive);
  /// Hands over the rest. Throws Error.
  void drain(const Receiver& receive);

 private:
  AvFrame host_picture_of(const Payload& image, StepContext& context);
  void exchange(const AVFrame* picture, const Receiver& receive);

  ImageFormat format_;  // What FFmpeg is given.
  DeviceFeed* feed_;
  AvCodecContext context_;
  Rescaler rescaler_;
};

}  // namespace framelane::video
