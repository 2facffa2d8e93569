#include "modules/video/encode/stream_encoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/heap.h"

namespace framelane::video {
namespace {

/// One that the source's times fall on exactly, with room for those that must be moved.
AVRational time_base_for(const Track& source) {
  constexpr int kCoarsest = 10'000;
  constexpr int kFinest = 500'000;
  int ticks = source.time_base.den;
  while (ticks < kCoarsest) ticks *= 2;
  return ticks <= kFinest ? AVRational{1, ticks} : StreamShape{}.time_base;
}

AVRational frame_rate_for(const EncodeSettings& settings, const FrameData& first) {
  constexpr int kLargestTerm = 100'000;
  const auto* origin = first.find<VideoOrigin>();
  if (origin != nullptr && origin->track->frame_rate.num > 0) {
    return av_div_q(origin->track->frame_rate, {origin->track->every, 1});
  }
  if (first.info.duration_ns > 0) return av_d2q(1e9 / first.info.duration_ns, kLargestTerm);
  return av_d2q(settings.fps.value_or(30), kLargestTerm);
}

void set_light(StreamShape& shape, const VideoOrigin* origin) {
  const ColorTransfer transfer = shape.format.transfer;
  const bool was_hdr = origin != nullptr && (origin->transfer == AVCOL_TRC_SMPTE2084 ||
                                             origin->transfer == AVCOL_TRC_ARIB_STD_B67);
  if (transfer != ColorTransfer::Sdr) {
    shape.primaries = AVCOL_PRI_BT2020;
    shape.transfer = transfer == ColorTransfer::Pq ? AVCOL_TRC_SMPTE2084 : AVCOL_TRC_ARIB_STD_B67;
  } else if (origin == nullptr || was_hdr) {
    shape.primaries = AVCOL_PRI_BT709;
    shape.transfer = AVCOL_TRC_BT709;
  } else {
    shape.primaries = origin->primaries;
    shape.transfer = origin->transfer;
  }
}

/// The source's, unless the picture was since turned on its side, or stretched to how it is shown.
AVRational pixel_aspect_for(const ImageFormat& format, const VideoOrigin& origin) {
  const AVCodecParameters& stored = *origin.track->parameters;
  const AVRational aspect = origin.pixel_aspect;
  if (aspect.num <= 0 || stored.width <= 0 || stored.height <= 0) return aspect;
  const bool was_turned = origin.track->orientation >= 5 && origin.orientation == 1;
  const double decoded = av_q2d(was_turned ? AVRational{stored.height, stored.width}
                                           : AVRational{stored.width, stored.height});
  const double now = av_q2d({format.width, format.height});
  const auto is_near = [now](double shape) { return std::abs(now / shape - 1) < 0.01; };
  if (is_near(decoded)) return aspect;
  if (is_near(1 / decoded)) return av_inv_q(aspect);
  return is_near(decoded * av_q2d(aspect)) ? AVRational{1, 1} : aspect;
}

StreamShape shape_of(const EncodeSettings& settings, const FrameData& first, int cores) {
  StreamShape shape{.format = first.payload.image().format,
                    .frame_rate = frame_rate_for(settings, first),
                    .low_delay = is_wall_clock(first.info.timestamp_ns),
                    .cores = cores};
  // In 4:2:0 these two count their size in pairs of pixels.
  if (settings.codec == "h264" || settings.codec == "hevc") {
    shape.format.width += shape.format.width % 2;
    shape.format.height += shape.format.height % 2;
  }
  const auto* origin = first.find<VideoOrigin>();
  set_light(shape, origin);
  if (origin != nullptr) {
    shape.time_base = time_base_for(*origin->track);
    shape.pixel_aspect = pixel_aspect_for(first.payload.image().format, *origin);
    shape.low_delay = origin->track->live;
    shape.cores = std::max(cores / std::max(origin->track->streams_at_once, 1), 1);
  }
  shape.low_delay = settings.low_delay.value_or(shape.low_delay);
  return shape;
}

}  // namespace

StreamEncoder::StreamEncoder(const EncodeSettings& settings, const FrameData& first, int cores,
                             std::unique_ptr<DeviceFeed> feed)
    : settings_(settings),
      shape_(shape_of(settings, first, cores)),
      feed_(std::move(feed)),
      clock_(shape_.time_base, settings.fps ? av_d2q(*settings.fps, INT32_MAX) : shape_.frame_rate),
      key_frames_(settings.keyframe_interval_ns),
      next_{.stream = first.info.stream, .source = first.info.source} {}

Choice StreamEncoder::open() {
  return open_first(encoder_candidates(settings_, shape_, feed_ != nullptr),
                    [this](const Candidate& candidate) {
                      encoder_.emplace(candidate, settings_, shape_, feed_.get());
                      candidate_ = candidate;
                    });
}

void StreamEncoder::make_track(const VideoOrigin* origin) {
  auto track = std::make_shared<Track>();
  if (avcodec_parameters_from_context(track->parameters.get(), &encoder_->context()) < 0) {
    throw std::bad_alloc();
  }
  track->parameters->format = to_ffmpeg(shape_.format.pixels);
  track->time_base = shape_.time_base;
  track->frame_rate = shape_.frame_rate;
  track->live = shape_.low_delay;
  if (origin != nullptr) {
    track->live |= origin->track->live;
    track->metadata = origin->track->metadata;
    track->orientation = origin->orientation;
    track->autorotate = origin->track->autorotate;
    track->streams_at_once = origin->track->streams_at_once;
    track->side_tracks = origin->track->side_tracks;
  }
  track_ = std::move(track);
}

void StreamEncoder::encode(const FrameData& frame, StepContext& context) {
  const auto* origin = frame.find<VideoOrigin>();
  if (track_ && origin != nullptr && origin->track->side_tracks != track_->side_tracks) {
    flush(context);
    track_.reset();
  }
  if (!encoder_) encoder_.emplace(candidate_, settings_, shape_, feed_.get());
  if (!track_) make_track(origin);

  const auto slot = clock_.place(frame.info, origin != nullptr && origin->track->backwards);
  if (!first_time_) first_time_ = slot.time;
  held_[slot.time] = {slot.duration, frame.info.source};
  needs_key_frame_ |= key_frames_.advance_to(to_nanoseconds(slot.time, shape_.time_base));
  encoder_->encode(frame.payload, slot.time - *first_time_, std::exchange(needs_key_frame_, false),
                   context, [&](AvPacket packet) { send(std::move(packet), context); });
}

void StreamEncoder::flush(StepContext& context) {
  needs_key_frame_ = true;
  if (held_.empty()) return;
  encoder_->drain([&](AvPacket packet) { send(std::move(packet), context); });
  encoder_.reset();
  held_.clear();
  release_freed_memory_now_and_then();
}

void StreamEncoder::send(AvPacket packet, StepContext& context) {
  const AVCodecID codec = track_->parameters->codec_id;
  // V4L2's encoders send their headers only once, and some in a packet of their own.
  if (candidate_.is_hardware && has_nal_units(codec) && !has_picture(bytes_of(*packet), codec)) {
    const std::vector<uint8_t> sets = parameter_sets_in(bytes_of(*packet), codec);
    if (!sets.empty()) headers_.remember(sets);
    return;
  }
  packet->pts += *first_time_;
  const bool reorders = has_nal_units(codec) && packet->dts != AV_NOPTS_VALUE;
  packet->dts = reorders ? packet->dts + *first_time_ : packet->pts;
  if (const auto held = held_.extract(packet->pts)) {
    packet->duration = held.mapped().duration;
    next_.source = held.mapped().source;
  }
  if (has_nal_units(codec) && (packet->flags & AV_PKT_FLAG_KEY) != 0) {
    packet = headers_.with_headers(std::move(packet), codec);
  }
  context.emit(to_frame({track_, std::move(packet)}, next_));
  next_.index += 1;
}

}  // namespace framelane::video
