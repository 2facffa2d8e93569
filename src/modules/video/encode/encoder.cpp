#include "modules/video/encode/encoder.h"

#include <fmt/core.h>

#include <cstring>
#include <mutex>
#include <utility>

namespace framelane::video {
namespace {

ImageFormat given_format(const Candidate& candidate, ImageFormat format) {
  if (candidate.interleaves_chroma) {
    format.pixels = info(format.pixels).bits > 8 ? PixelFormat::P010 : PixelFormat::Nv12;
  }
  return format;
}

void describe_stream(AVCodecContext& context, const ImageFormat& format, const StreamShape& shape) {
  constexpr AVColorSpace kSpaces[] = {AVCOL_SPC_SMPTE170M, AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL};
  context.width = format.width;
  context.height = format.height;
  context.pix_fmt = to_ffmpeg(format.pixels);
  context.colorspace = kSpaces[static_cast<size_t>(format.matrix)];
  context.color_range = format.range == ColorRange::Full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  context.color_primaries = shape.primaries;
  context.color_trc = shape.transfer;
  context.sample_aspect_ratio = shape.pixel_aspect;
  context.time_base = shape.time_base;
  context.framerate = shape.frame_rate;
}

/// The user's take the place of ours, but add to a list of the encoder's own.
Options merged(Options ours, const Options& users) {
  for (const auto& [name, value] : users) {
    std::string& own = ours[name];
    if (!name.ends_with("-params")) own.clear();
    if (!own.empty()) own += ':';
    own += value;
  }
  return ours;
}

/// To be held while an encoder opens or closes. Closing one of SVT-AV1's frees a table that all of
/// them share, and that another may be filling as it opens.
std::unique_lock<std::mutex> lock_shared_state(const AVCodec& codec) {
  static std::mutex svt_av1;
  if (codec.name != std::string_view("libsvtav1")) return {};
  return std::unique_lock(svt_av1);
}

void copy_on_host(const CopyRegion& region) {
  for (int y = 0; y < region.rows; ++y) {
    std::memcpy(region.to.row(y), region.from.row(y), region.row_bytes);
  }
}

}  // namespace

void copy_padded(const ImageView& from, const AVFrame& to,
                 const std::function<void(const CopyRegion&)>& copy) {
  const ImageFormat& format = from.format;
  for (int plane = 0; plane < info(format.pixels).plane_count; ++plane) {
    copy({{to.data[plane], to.linesize[plane]},
          from.planes[plane],
          format.row_bytes(plane),
          format.plane_height(plane)});
  }
  const Plane luma{to.data[0], to.linesize[0]};
  const size_t sample = info(format.pixels).sample_bytes();
  if (to.width > format.width) {
    uint8_t* edge = luma.data + format.row_bytes(0);
    copy({{edge, luma.stride}, {edge - sample, luma.stride}, sample, format.height});
  }
  if (to.height > format.height) {
    uint8_t* edge = luma.row(format.height);
    copy({{edge, luma.stride}, {edge - luma.stride, luma.stride}, to.width * sample});
  }
}

Encoder::Encoder(const Candidate& candidate, const EncodeSettings& settings,
                 const StreamShape& shape, DeviceFeed* feed)
    : format_(given_format(candidate, shape.format)), feed_(feed) {
  const AVCodec* codec = avcodec_find_encoder_by_name(candidate.name.c_str());
  if (codec == nullptr) throw Error("E770", "this FFmpeg lacks it");
  context_.reset(allocated(avcodec_alloc_context3(codec)));
  describe_stream(*context_, format_, shape);
  if (feed != nullptr) feed->attach(*context_);
  Dictionary options(merged(encoder_options(candidate.name, settings, shape), settings.options));
  forget_complaint();
  const auto lock = lock_shared_state(*codec);
  const int status = avcodec_open2(context_.get(), codec, options.get());
  if (status < 0) throw Error("E770", explain(status));
  for (const auto& [name, value] : options.remaining()) {
    if (settings.options.contains(name)) {
      context_.reset();  // While the lock is held.
      throw Error("E770", fmt::format("it has no option '{}'", name));
    }
  }
}

Encoder::~Encoder() {
  const auto lock = lock_shared_state(*context_->codec);
  context_.reset();
}

AvFrame Encoder::host_picture_of(const Payload& image, StepContext& context) {
  const ImageView view = image.image();
  AvFrame picture = to_picture(image);
  if (view.format.width != format_.width || view.format.height != format_.height) {
    ImageFormat padded = format_;
    padded.pixels = view.format.pixels;
    picture = to_picture(context.allocate(padded, MemoryType::Host));
    copy_padded(view, *picture, copy_on_host);
  }
  if (view.format.pixels == format_.pixels) return picture;
  const Payload converted = context.allocate(format_, MemoryType::Host);
  rescaler_.convert(*picture, converted.image());
  return to_picture(converted);
}

void Encoder::encode(const Payload& image, int64_t time, bool as_key, StepContext& context,
                     const Receiver& receive) {
  const AvFrame picture = feed_ != nullptr ? feed_->picture_of(image.image(), context)
                                           : host_picture_of(image, context);
  picture->pts = time;
  picture->pict_type = as_key ? AV_PICTURE_TYPE_I : AV_PICTURE_TYPE_NONE;
  picture->quality = context_->global_quality;
  picture->sample_aspect_ratio = context_->sample_aspect_ratio;
  exchange(picture.get(), receive);
}

void Encoder::drain(const Receiver& receive) { exchange(nullptr, receive); }

void Encoder::exchange(const AVFrame* picture, const Receiver& receive) {
  forget_complaint();
  // V4L2's encoders take no picture while their queue is full; receiving waits for them.
  for (bool is_sent = false; !is_sent;) {
    int status = avcodec_send_frame(context_.get(), picture);
    is_sent = status != AVERROR(EAGAIN);
    if (!is_sent) status = 0;
    while (status >= 0) {
      AvPacket packet = new_packet();
      status = avcodec_receive_packet(context_.get(), packet.get());
      if (status >= 0) receive(std::move(packet));
    }
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) continue;
    throw Error("E774", fmt::format("{} has failed: {}", context_->codec->name, explain(status)));
  }
}

}  // namespace framelane::video
