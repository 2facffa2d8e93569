#include "modules/video/write/sound_fitter.h"

#include <fmt/core.h>

#include "framelane/diagnostic.h"

namespace framelane::video {

SoundFitter::SoundFitter(std::shared_ptr<const Track> track, const Packet* first,
                         const Container& container)
    : track_(std::move(track)), parameters_(copy_of(*track_->parameters)) {
  const AVCodecID codec = parameters_->codec_id;
  if (parameters_->codec_type != AVMEDIA_TYPE_AUDIO || container.sound.empty()) {
    throw Error("E662", fmt::format("{} has no place for it", container.name));
  }
  bool is_described = parameters_->sample_rate > 0 && parameters_->ch_layout.nb_channels > 0;
  if (codec == AV_CODEC_ID_AAC && parameters_->extradata_size == 0 && container.name != "ts") {
    without_adts_.emplace("aac_adtstoasc", *parameters_);
    const AvPacket bare = first != nullptr ? without_adts_->filter(*first->data) : nullptr;
    if (bare) set_headers(*parameters_, new_headers_in(*bare));
    is_described &= parameters_->extradata_size > 0;
  }
  // MP4's header quotes a packet of these.
  if ((codec == AV_CODEC_ID_AC3 || codec == AV_CODEC_ID_EAC3) && container.is_mp4()) {
    is_described &= first != nullptr;
  }
  if (is_described && container.holds(codec_name(codec))) return;
  transcoder_.emplace(track_, container.sound.front());
  if (avcodec_parameters_from_context(parameters_.get(), &transcoder_->encoder()) < 0) {
    throw std::bad_alloc();
  }
}

bool SoundFitter::takes(const Track& track) const {
  const AVCodecParameters& own = *track_->parameters;
  const AVCodecParameters& other = *track.parameters;
  return transcodes() || (other.codec_id == own.codec_id && other.sample_rate == own.sample_rate &&
                          other.ch_layout.nb_channels == own.ch_layout.nb_channels);
}

std::vector<AvPacket> SoundFitter::fit(const Packet* packet) {
  std::vector<AvPacket> fitted;
  if (transcoder_) {
    fitted = transcoder_->transcode(packet);
    for (const AvPacket& data : fitted) data->time_base = transcoder_->encoder().time_base;
  } else if (packet != nullptr) {
    AvPacket data = without_adts_ ? without_adts_->filter(*packet->data) : copy_of(*packet->data);
    if (!data) return fitted;
    data->time_base = packet->track->time_base;
    fitted.push_back(std::move(data));
  }
  return fitted;
}

}  // namespace framelane::video
