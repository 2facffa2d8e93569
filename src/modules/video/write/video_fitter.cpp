#include "modules/video/write/video_fitter.h"

#include <algorithm>

#include "modules/video/av/picture_parser.h"
#include "modules/video/decode/decoder.h"

namespace framelane::video {
namespace {

AvParameters current_parameters(const Packet& packet) {
  AvParameters parameters = copy_of(*packet.track->parameters);
  const Bytes headers = new_headers_in(*packet.data);
  if (!headers.empty()) set_headers(*parameters, headers);
  return parameters;
}

void learn_headers(AVCodecParameters& parameters, const AVPacket& key) {
  const AVCodecID codec = parameters.codec_id;
  if (has_nal_units(codec) && length_prefix_size(parameters) == 0) {
    const std::vector<uint8_t> sets = parameter_sets_in(bytes_of(key), codec);
    if (!sets.empty()) set_headers(parameters, sets);
  } else if (parameters.extradata_size == 0 &&
             (codec == AV_CODEC_ID_AV1 || codec == AV_CODEC_ID_MPEG4)) {
    const AvPacket marked = BitstreamFilter("extract_extradata", parameters).filter(key);
    if (marked) set_headers(parameters, new_headers_in(*marked));
  }
}

void learn_by_decoding(AVCodecParameters& parameters, const AVPacket& key) {
  const Decoder::Receiver learn = [&](AvFrame picture) {
    parameters.width = picture->width;
    parameters.height = picture->height;
    parameters.format = picture->format;
    if (parameters.sample_aspect_ratio.num <= 0) {
      parameters.sample_aspect_ratio = picture->sample_aspect_ratio;
    }
    if (parameters.color_space != AVCOL_SPC_UNSPECIFIED) return;
    parameters.color_space = picture->colorspace;
    parameters.color_range = picture->color_range;
    parameters.color_primaries = picture->color_primaries;
    parameters.color_trc = picture->color_trc;
  };
  const AvPacket shown = copy_of(key);
  shown->flags &= ~AV_PKT_FLAG_DISCARD;
  Decoder decoder({.parameters = copy_of(parameters)}, {});
  decoder.decode(*shown, learn);
  decoder.drain(learn);
}

/// Zeros where FFmpeg's parser does not tell.
std::pair<int, int> parsed_size(const AVCodecParameters& parameters, const AVPacket& key) {
  PictureParser parser(parameters);
  const AVCodecParserContext& header = parser.parse(key);
  return {header.width, header.height};
}

}  // namespace

bool changes_size(const Packet& key, const AVCodecParameters& parameters) {
  const AvParameters own = current_parameters(key);
  auto size = has_nal_units(own->codec_id) ? parsed_size(*own, *key.data) : std::pair(0, 0);
  if (size.first <= 0) size = {own->width, own->height};
  return size.first > 0 && size != std::pair(parameters.width, parameters.height);
}

AvParameters describe_video(const Packet& key) {
  AvParameters parameters = current_parameters(key);
  learn_headers(*parameters, *key.data);
  if (has_nal_units(parameters->codec_id) && parameters->extradata_size == 0) return nullptr;
  if (parameters->width <= 0 || parameters->format < 0 || changes_size(key, *parameters)) {
    learn_by_decoding(*parameters, *key.data);
  }
  return parameters->width > 0 ? std::move(parameters) : nullptr;
}

VideoFitter::VideoFitter(AvParameters parameters, std::shared_ptr<const Track> track,
                         const Container& container)
    : parameters_(std::move(parameters)),
      track_(std::move(track)),
      needs_start_codes_(container.needs_start_codes) {
  if (!has_nal_units(parameters_->codec_id)) return;
  take_input(*parameters_);
  if (to_start_codes_) set_headers(*parameters_, headers_of(to_start_codes_->output()));
  // MediaMTX refuses a session that announces several, as phones have. Key frames carry them all.
  if (container.name == "rtsp" && parameters_->codec_id == AV_CODEC_ID_HEVC) {
    set_headers(*parameters_, first_of_each_type(headers_of(*parameters_), AV_CODEC_ID_HEVC));
  }
}

void VideoFitter::take_input(const AVCodecParameters& input) {
  headers_changed_ |= !std::ranges::equal(headers_of(input), headers_of(*parameters_));
  to_start_codes_.reset();
  if (length_prefix_size(input) > 0 && (needs_start_codes_ || headers_changed_)) {
    const bool is_h264 = input.codec_id == AV_CODEC_ID_H264;
    to_start_codes_.emplace(is_h264 ? "h264_mp4toannexb" : "hevc_mp4toannexb", input);
  }
  headers_.remember(headers_of(to_start_codes_ ? to_start_codes_->output() : input));
}

AvPacket VideoFitter::fit(const Packet& packet) {
  AvPacket data = copy_of(*packet.data);
  if (!has_nal_units(parameters_->codec_id)) return data;
  if (packet.track != track_ || !new_headers_in(*data).empty()) {
    track_ = packet.track;
    take_input(*current_parameters(packet));
  }
  // FFmpeg's muxers would put new headers in the place of those that earlier pictures need.
  av_packet_free_side_data(data.get());
  if (!needs_start_codes_ && !headers_changed_) return data;

  if (to_start_codes_) data = to_start_codes_->filter(*data);
  if (!data) return nullptr;
  if (packet.is_key()) data = headers_.with_headers(std::move(data), parameters_->codec_id);
  const int prefix_size = length_prefix_size(*parameters_);
  if (prefix_size == 0) return data;
  return with_bytes(*data, with_length_prefixes(bytes_of(*data), prefix_size));
}

}  // namespace framelane::video
