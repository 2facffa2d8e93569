#include "modules/video/write/sound_transcoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "framelane/diagnostic.h"

namespace framelane::video {
namespace {

/// Every encoder that a container asks for takes it.
constexpr int kSampleRate = 48'000;
constexpr int kBitsPerChannel = 80'000;
/// A longer hole in the sound stays a hole. Shorter ones are taken for rounding.
constexpr int kShortestGap = kSampleRate / 20;

AvCodecContext open_encoder(const std::string& name, int channels) {
  const bool is_opus = name == "opus";
  const AVCodec* codec = avcodec_find_encoder_by_name(is_opus ? "libopus" : name.c_str());
  AvCodecContext context(allocated(avcodec_alloc_context3(codec)));
  context->sample_rate = kSampleRate;
  context->time_base = {1, kSampleRate};
  context->sample_fmt = is_opus ? AV_SAMPLE_FMT_FLT : AV_SAMPLE_FMT_FLTP;
  // The layouts that both AAC and Opus have.
  const bool is_common = channels == 1 || channels == 6 || channels == 8;
  av_channel_layout_default(&context->ch_layout, is_common ? channels : 2);
  context->bit_rate = int64_t{kBitsPerChannel} * context->ch_layout.nb_channels;
  context->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  forget_complaint();
  const int status =
      codec != nullptr ? avcodec_open2(context.get(), codec, nullptr) : AVERROR_ENCODER_NOT_FOUND;
  if (status < 0) {
    throw Error("E770", fmt::format("the {} encoder does not open: {}", name, explain(status)));
  }
  return context;
}

AvFrame frame_for(const AVCodecContext& encoder) {
  AvFrame frame = new_frame();
  frame->format = encoder.sample_fmt;
  frame->sample_rate = encoder.sample_rate;
  frame->nb_samples = encoder.frame_size;
  if (av_channel_layout_copy(&frame->ch_layout, &encoder.ch_layout) < 0 ||
      av_frame_get_buffer(frame.get(), 0) < 0) {
    throw std::bad_alloc();
  }
  return frame;
}

}  // namespace

SoundTranscoder::SoundTranscoder(std::shared_ptr<const Track> track, std::string_view codec)
    : track_(std::move(track)),
      decoder_(*track_, {}),
      encoder_(open_encoder(std::string(codec), track_->parameters->ch_layout.nb_channels)),
      resampler_(allocated(swr_alloc())) {}

std::vector<AvPacket> SoundTranscoder::transcode(const Packet* packet) {
  const Decoder::Receiver receive = [this](AvFrame sound) { resample(std::move(sound)); };
  if (packet == nullptr) {
    decoder_.drain(receive);
    encode_ready_frames(true);
    encode(nullptr);
  } else {
    if (packet->track != track_) {
      decoder_ = Decoder(*packet->track, {});
      track_ = packet->track;
    }
    decoder_.decode(*packet->data, receive);
  }
  return std::exchange(done_, {});
}

void SoundTranscoder::resample(AvFrame sound) {
  SwrContext* resampler = resampler_.get();
  if (sound->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
    av_channel_layout_default(&sound->ch_layout, sound->ch_layout.nb_channels);
  }
  const bool is_ready = swr_is_initialized(resampler) != 0;
  const int64_t waiting = is_ready ? swr_get_delay(resampler, kSampleRate) : 0;
  // With no output, the samples wait in the resampler. It refuses those of another layout.
  if (!is_ready || swr_convert_frame(resampler, nullptr, sound.get()) < 0) {
    if (swr_config_frame(resampler, frame_for(*encoder_).get(), sound.get()) < 0 ||
        swr_init(resampler) < 0 || swr_convert_frame(resampler, nullptr, sound.get()) < 0) {
      return swr_close(resampler);
    }
  }
  if (sound->pts != AV_NOPTS_VALUE) {
    const int64_t time = av_rescale_q(sound->pts, track_->time_base, encoder_->time_base) - waiting;
    if (!next_time_ || time > *next_time_ + kShortestGap) next_time_ = time;
  }
  encode_ready_frames(false);
}

void SoundTranscoder::encode_ready_frames(bool to_the_end) {
  SwrContext* resampler = resampler_.get();
  if (swr_is_initialized(resampler) == 0) return;
  // The filter keeps some samples back, so a second frame's worth makes sure of a whole one.
  while (to_the_end || swr_get_delay(resampler, kSampleRate) >= 2 * encoder_->frame_size) {
    const AvFrame frame = frame_for(*encoder_);
    std::array<const uint8_t*, 64> no_samples{};
    frame->nb_samples = swr_convert(resampler, frame->extended_data, frame->nb_samples,
                                    to_the_end ? nullptr : no_samples.data(), 0);
    if (frame->nb_samples <= 0) return;
    frame->pts = next_time_.value_or(0);
    next_time_ = frame->pts + frame->nb_samples;
    encode(frame.get());
  }
}

void SoundTranscoder::encode(const AVFrame* sound) {
  avcodec_send_frame(encoder_.get(), sound);
  for (AvPacket packet = new_packet(); avcodec_receive_packet(encoder_.get(), packet.get()) >= 0;) {
    done_.push_back(std::exchange(packet, new_packet()));
  }
}

}  // namespace framelane::video
