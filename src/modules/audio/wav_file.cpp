#include "modules/audio/wav_file.h"

#include "modules/audio/resampler.h"

namespace framelane::audio {

WavFile::WavFile(std::unique_ptr<OutputFile> file, const SoundShape& shape,
                 std::function<bool()> should_give_up)
    : file_(std::move(file)), io_(file_->descriptor(), std::move(should_give_up)) {
  video::forget_complaint();
  AVFormatContext* muxer = nullptr;
  check(avformat_alloc_output_context2(&muxer, nullptr, "wav", nullptr));
  muxer_.reset(muxer);
  muxer->pb = io_.get();
  muxer->flags |= AVFMT_FLAG_BITEXACT;
  muxer->flush_packets = io_.get()->seekable == 0 ? 1 : 0;

  AVStream& track = *video::allocated(avformat_new_stream(muxer, nullptr));
  track.time_base = {1, shape.sample_rate};
  track.codecpar->codec_type = AVMEDIA_TYPE_AUDIO;
  track.codecpar->codec_id = av_get_pcm_codec(sample_format(shape.element), 0);
  track.codecpar->sample_rate = shape.sample_rate;
  track.codecpar->ch_layout = channel_layout(shape);
  video::Dictionary options(video::Options{{"rf64", "auto"}});
  check(avformat_write_header(muxer, options.get()));
}

void WavFile::write(const Payload& samples) {
  const video::AvPacket packet = video::new_packet();
  packet->data = samples.bytes().data();
  packet->size = static_cast<int>(samples.bytes().size());
  packet->pts = packet->dts = written_;
  packet->duration = static_cast<int64_t>(sample_count(samples));
  written_ += packet->duration;
  if (packet->size != 0) check(av_write_frame(muxer_.get(), packet.get()));
}

void WavFile::commit() {
  check(av_write_trailer(muxer_.get()));
  file_->commit();
}

void WavFile::check(int status) const {
  if (io_.error() != 0) file_->fail(io_.error());
  if (status < 0) throw Error("E614", "cannot write the sound: " + video::explain(status));
}

}  // namespace framelane::audio
