#include "modules/video/decode/stream_decoder.h"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace framelane::video {
namespace {

/// FFmpeg's decoders gain nothing from more.
constexpr int kMostThreads = 16;

int threads_for(const Track& track, const DecodeSettings& settings) {
  if (settings.threads > 0) return settings.threads;
  const int share = settings.cores / settings.sharers.value_or(std::max(track.streams_at_once, 1));
  // The spare thread keeps the cores busy while one waits for a reference picture.
  return share > 1 ? std::min(share + 1, kMostThreads) : 1;
}

/// The format that holds pictures in a layout that the engine does not decode to.
PixelFormat stand_in_for(AVPixelFormat pixels) {
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(pixels);
  if ((layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0) return PixelFormat::Rgba;
  if (layout.comp[0].depth > 8) return PixelFormat::Rgb48;
  if ((layout.flags & AV_PIX_FMT_FLAG_RGB) != 0) return PixelFormat::Rgb;
  if (layout.nb_components == 1) return PixelFormat::Gray;
  if (layout.log2_chroma_w != 1) return PixelFormat::Yuv444p;
  return layout.log2_chroma_h == 1 ? PixelFormat::Yuv420p : PixelFormat::Yuv422p;
}

std::shared_ptr<const VideoOrigin> origin_of(const AVFrame& picture,
                                             const std::shared_ptr<const Track>& track) {
  AVRational aspect = track->parameters->sample_aspect_ratio;
  if (aspect.num <= 0) aspect = picture.sample_aspect_ratio;
  const bool is_transposed = track->autorotate && track->orientation >= 5;
  return std::make_shared<VideoOrigin>(
      VideoOrigin{.track = track,
                  .orientation = track->autorotate ? 1 : track->orientation,
                  .pixel_aspect = is_transposed && aspect.num > 0 ? av_inv_q(aspect) : aspect,
                  .primaries = picture.color_primaries,
                  .transfer = picture.color_trc});
}

/// Left is what H.264 and its successors mean when they say nothing.
ChromaSite chroma_site_of(const AVFrame& picture) {
  if (picture.chroma_location == AVCHROMA_LOC_CENTER) return ChromaSite::Center;
  return picture.chroma_location == AVCHROMA_LOC_TOPLEFT ? ChromaSite::TopLeft : ChromaSite::Left;
}

std::shared_ptr<const Presentation> presentation_of(const AVFrame& picture,
                                                    const VideoOrigin& origin) {
  const Track& track = *origin.track;
  const bool is_turned = origin.orientation != track.orientation;
  const double shape = 1.0 * picture.width / picture.height;
  const auto* layout = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(picture.format));
  // The engine's own subsampling is centred. So is, most nearly, a site that has been turned.
  const bool is_sited =
      !is_turned && (picture.hw_frames_ctx != nullptr || layout->log2_chroma_w > 0);
  auto shown = std::make_shared<Presentation>(
      Presentation{.shape = is_turned && track.orientation >= 5 ? 1 / shape : shape,
                   .pixel_aspect = origin.pixel_aspect.num > 0 ? av_q2d(origin.pixel_aspect) : 1,
                   .orientation = origin.orientation,
                   .chroma = is_sited ? chroma_site_of(picture) : ChromaSite::Center,
                   .live = track.live});
  if (track.replay) shown->replay = *track.replay;
  return shown;
}

}  // namespace

void StreamDecoder::decode(const Frame& frame, StepContext& context) {
  surfaces_.begin_call();
  for (const Packet& packet : adapter_.packets_of(frame)) {
    if (packet.track != track_ || packet.follows_jump) flush(context);
    surfaces_.take_back(context);
    next_.stream = frame->info.stream;
    next_.source = frame->info.source;
    if (packet.track != track_) open(packet.track, context);
    if (decoder_) check(decoder_->decode(packet, receiver(context)), context);
  }
}

void StreamDecoder::flush(StepContext& context) {
  if (decoder_) check(decoder_->drain(receiver(context)), context);
  for (; !held_.empty(); held_.pop_back()) send(std::move(held_.back()), context);
}

void StreamDecoder::end(StepContext& context) {
  flush(context);
  if (pictures_ > 0 || early_error_.empty()) return;
  context.fail(next_, {.code = "E763",
                       .message = "no picture could be decoded: " + early_error_,
                       .fix = "Check that the video is whole, and no larger than max_pixels."});
}

void StreamDecoder::open(std::shared_ptr<const Track> track, StepContext& context) {
  decoder_.reset();
  track_ = std::move(track);
  // Playing backwards holds more pictures than the hardware has surfaces.
  const bool tries_hardware = settings_.hardware && !track_->backwards;
  try {
    decoder_.emplace(track_,
                     DecoderOptions{.threads = threads_for(*track_, settings_),
                                    .max_pixels = settings_.max_pixels,
                                    .adjust = settings_.hooks.adjust},
                     tries_hardware ? settings_.hardware(*track_) : nullptr);
  } catch (const Error&) {
    context.fail(next_, diagnose_current_exception());
    next_.index += 1;
  }
}

TrackDecoder::Receiver StreamDecoder::receiver(StepContext& context) {
  return [this, &context](ShownPicture shown) {
    track_->backwards ? held_.push_back(std::move(shown)) : send(std::move(shown), context);
  };
}

void StreamDecoder::send(ShownPicture shown, StepContext& context) {
  if (pictures_ == 0 && !early_error_.empty()) {
    warn("W763", "the video starts with packets that cannot be decoded: " + early_error_, context);
  }
  if (pictures_++ % track_->every != 0) return;
  next_.timestamp_ns = shown.timestamp_ns;
  next_.duration_ns = shown.duration_ns * track_->every;
  if (shown.picture->decode_error_flags != 0 ||
      (shown.picture->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
    context.count_named("damaged", 1);
    warn("W764", fmt::format("a picture near frame {} is damaged, and partly guessed", next_.index),
         context);
  }
  FrameData frame{.info = next_};
  next_.index += 1;
  const auto origin = origin_of(*shown.picture, track_);
  frame.attach(origin);
  frame.attach(presentation_of(*shown.picture, *origin));
  const int orientation = track_->autorotate ? track_->orientation : 1;
  const DecodeHooks& hooks = settings_.hooks;
  if (hooks.annotate) frame.attach(hooks.annotate(*shown.picture, orientation, context));
  if (!hooks.sends_pixels) return context.emit(make_frame(std::move(frame)));
  frame.payload = payload_of(std::move(shown.picture), context);
  sender_.send(std::move(frame), orientation, context);
}

Payload StreamDecoder::payload_of(AvFrame picture, StepContext& context) {
  if (picture->hw_frames_ctx != nullptr) {
    return surfaces_.lend(decoder_->hardware()->share_surface(std::move(picture), context),
                          context);
  }
  if (settings_.hardware) {
    context.count_named("decoded_in_software", 1);
    if (!std::exchange(has_noted_software_, true)) {
      warn("W765",
           fmt::format("NVDEC does not take this {}x{} {} video{}, so it is decoded in software "
                       "and uploaded",
                       picture->width, picture->height, codec_name(track_->parameters->codec_id),
                       track_->backwards ? " backwards" : ""),
           context);
    }
  }
  const auto layout = static_cast<AVPixelFormat>(picture->format);
  if (const auto pixels = from_ffmpeg(layout); pixels && kDecodedFormats.contains(*pixels)) {
    const ImageFormat format = format_of(*picture, *pixels);
    return share_planes(std::move(picture), format);
  }
  Payload converted = context.allocate(format_of(*picture, stand_in_for(layout)), MemoryType::Host);
  rescaler_.convert(*picture, converted.image());
  return converted;
}

void StreamDecoder::check(int status, StepContext& context) {
  if (status >= 0) return;
  const std::string reason = explain(status);
  if (pictures_ == 0) {
    early_error_ = reason;  // Ordinary for a broadcast that is joined between key frames.
  } else if (track_->live) {
    context.count_named("damaged", 1);
    warn("W764", "a packet cannot be decoded: " + reason, context);
  } else {
    context.fail(next_,
                 {.code = "E763",
                  .message = fmt::format("frame {} cannot be decoded: {}", next_.index, reason),
                  .fix = "Copy or export the file again."});
    next_.index += 1;
  }
}

void StreamDecoder::warn(std::string code, std::string message, StepContext& context) const {
  context.report({.severity = Severity::Warning,
                  .code = std::move(code),
                  .location = {.path = describe(next_)},
                  .message = std::move(message)});
}

}  // namespace framelane::video
