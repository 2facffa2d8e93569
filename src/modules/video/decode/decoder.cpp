#include "modules/video/decode/decoder.h"

#include <fmt/core.h>

#include <utility>

#include "framelane/diagnostic.h"

namespace framelane::video {
namespace {

/// A decoder that has nothing but errors to give is not asked for ever.
constexpr int kMostErrorsInOneCall = 256;

const AVCodec& software_decoder(AVCodecID id) {
  const AVCodec* codec = id == AV_CODEC_ID_AV1 ? avcodec_find_decoder_by_name("libdav1d") : nullptr;
  if (codec == nullptr) codec = avcodec_find_decoder(id);
  if (codec == nullptr) {
    throw Error("E762", fmt::format("this FFmpeg has no decoder for {}", codec_name(id)),
                "Install a build of FFmpeg's libraries that has one.");
  }
  return *codec;
}

}  // namespace

Decoder::Decoder(const Track& track, const DecoderOptions& options) {
  const AVCodec& codec =
      options.codec != nullptr ? *options.codec : software_decoder(track.parameters->codec_id);
  context_.reset(allocated(avcodec_alloc_context3(&codec)));
  forget_complaint();
  int status = avcodec_parameters_to_context(context_.get(), track.parameters.get());
  context_->pkt_timebase = track.time_base;
  context_->max_pixels = options.max_pixels;
  context_->thread_count = options.threads;
  // Each thread that takes a whole picture delays the stream by one.
  if (track.live) context_->thread_type = FF_THREAD_SLICE;
  // Without it, a picture that is cropped on the left keeps some of its margin.
  context_->flags |= AV_CODEC_FLAG_UNALIGNED;
  if (options.adjust) options.adjust(*context_);
  if (options.threads > 1 && !track.live && context_->opaque == nullptr) {
    watch_ = std::make_unique<ConcealmentWatch>(*context_);
  }
  if (status >= 0) status = avcodec_open2(context_.get(), &codec, nullptr);
  if (status < 0) {
    throw Error("E762",
                fmt::format("the {} decoder does not open: {}", codec.name, explain(status)),
                "Check that the video is whole, and no larger than max_pixels.");
  }
}

int Decoder::decode(const AVPacket& packet, const Receiver& receive) {
  has_had_key_ |= (packet.flags & AV_PKT_FLAG_KEY) != 0;
  // An empty packet would mean the end.
  return packet.size > 0 ? exchange(&packet, receive) : 0;
}

int Decoder::drain(const Receiver& receive) {
  // After a key frame that is no IDR picture, FFmpeg 5 trusts no H.264 picture that was decoded
  // before that one was given out, and a drain would drop them.
  const int flags = context_->flags;
  if (std::exchange(has_had_key_, false) && context_->codec_id == AV_CODEC_ID_H264) {
    context_->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
  }
  const int status = exchange(nullptr, receive);
  context_->flags = flags;
  avcodec_flush_buffers(context_.get());
  return status;
}

int Decoder::exchange(const AVPacket* packet, const Receiver& receive) {
  forget_complaint();
  int worst = avcodec_send_packet(context_.get(), packet);
  for (int errors = 0; errors < kMostErrorsInOneCall;) {
    AvFrame picture = new_frame();
    const int status = avcodec_receive_frame(context_.get(), picture.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
    if (status >= 0) {
      if (watch_ && watch_->take()) {
        picture->decode_error_flags |= FF_DECODE_ERROR_CONCEALMENT_ACTIVE;
      }
      receive(std::move(picture));
    } else {
      worst = status;
      errors += 1;
    }
  }
  return worst;
}

}  // namespace framelane::video
