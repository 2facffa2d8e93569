#pragma once

extern "C" {
#include <libswresample/swresample.h>
}

#include "modules/audio/sound.h"
#include "modules/video/av/library.h"

namespace framelane::audio {

/// Throws Error for an element that no sound is made of.
AVSampleFormat sample_format(ElementType element);
/// Needs no av_channel_layout_uninit().
AVChannelLayout channel_layout(const SoundShape& shape);

/// Changes the element, the rate and the channels of one unbroken run of sound.
class Resampler {
 public:
  /// The result's speakers are its own choice. `stored` overrides the input's element, for planar
  /// samples. Throws Error.
  Resampler(const SoundShape& from, const SoundShape& to,
            AVSampleFormat stored = AV_SAMPLE_FMT_NONE);

  const SoundShape& from() const { return from_; }
  const SoundShape& to() const { return to_; }

  /// A change of rate holds a few samples back, so the result may have none.
  Payload convert(const uint8_t* const* planes, size_t samples, StepContext& context);
  Payload convert(const Payload& input, StepContext& context) {
    return convert(&input.planes[0].data, sample_count(input), context);
  }
  /// What was held back.
  Payload drain(StepContext& context) { return convert(nullptr, 0, context); }

 private:
  void check(int status) const;

  SoundShape from_;
  SoundShape to_;
  std::unique_ptr<SwrContext, video::FreeWith<swr_free>> context_;
};

}  // namespace framelane::audio
