#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <optional>

#include "modules/audio/resampler.h"

namespace framelane::audio {

/// `raw_sample_rate` and `raw_channels`, which SoundDecoder reads.
std::vector<PropertySpec> raw_sound_properties();

/// The sound of one file, in the shape that it starts with.
class SoundDecoder {
 public:
  /// `bytes` outlives this. The source's extension tells of raw samples. Throws Error.
  SoundDecoder(AVIOContext* bytes, const Source& source, const Properties& properties);

  /// As far as the header tells, until a frame has been decoded.
  const SoundShape& shape() const { return shape_; }
  /// Makes the frames keep this shape, whatever the first one has.
  void keep_shape() { has_shape_ = true; }

  /// The next frame, with `info`'s identity, or null at the end. Throws Error, also at the end of
  /// a file that is cut short.
  Frame read(const FrameInfo& info, StepContext& context);

 private:
  void open_container(const Source& source, const Properties& properties);
  void open_decoder();
  /// Into `decoded_`. False at the end.
  bool decode(const FrameInfo& info, StepContext& context);
  /// False at the end of the file.
  bool feed_decoder(const FrameInfo& info, StepContext& context);
  void note_damage(const FrameInfo& info, StepContext& context);
  Payload take_decoded(StepContext& context);
  void follow_time();
  void check_end() const;
  bool is_cut_short() const;

  AVIOContext* bytes_;
  std::unique_ptr<AVFormatContext, video::FreeWith<avformat_close_input>> container_;
  AVStream* track_ = nullptr;
  video::AvCodecContext codec_;
  video::AvPacket packet_ = video::new_packet();
  video::AvFrame decoded_ = video::new_frame();
  bool is_decoded_waiting_ = false;

  SoundShape shape_;
  bool has_shape_ = false;
  std::optional<Resampler> resampler_;  // Interleaves, and evens out changes in mid-file.
  int stored_format_ = AV_SAMPLE_FMT_NONE;
  std::optional<SampleClock> clock_;
  int end_status_ = 0;
  bool has_damaged_start_ = false;
  bool has_warned_ = false;
};

}  // namespace framelane::audio
