#include "modules/video/decode/track_decoder.h"

#include <algorithm>
#include <utility>

namespace framelane::video {
namespace {

/// Far more packets than a decoder and its threads hold back.
constexpr size_t kLongestDelay = 256;

}  // namespace

TrackDecoder::TrackDecoder(std::shared_ptr<const Track> track, DecoderOptions options,
                           std::unique_ptr<HardwareSession> hardware)
    : track_(std::move(track)), options_(std::move(options)), hardware_(std::move(hardware)) {
  decoder_.emplace(*track_, hardware_ ? hardware_->attach(options_) : options_);
}

TrackDecoder::~TrackDecoder() {
  if (hardware_) hardware_->prepare_to_close();
}

int TrackDecoder::decode(const Packet& packet, const Receiver& receive) {
  if (awaited_.size() == kLongestDelay) awaited_.erase(awaited_.begin());
  awaited_[packet.data->pts] = {packet.data->duration, packet.is_hidden()};
  if (hardware_) hardware_->wait_for_surfaces();
  if (hardware_ && !has_given_pictures_) {
    if (first_packets_.size() == kLongestDelay) first_packets_.erase(first_packets_.begin());
    first_packets_.push_back(packet);
  }
  const int status = [&] {
    const auto turn = hardware_ ? hardware_->turn_to_start() : std::unique_lock<std::mutex>();
    return decoder_->decode(*packet.data, shown_only(receive));
  }();
  return must_restart_in_software() ? restart_in_software(receive) : status;
}

int TrackDecoder::drain(const Receiver& receive) {
  int status = decoder_->drain(shown_only(receive));
  if (must_restart_in_software()) {
    status = restart_in_software(receive);
    status = std::min(status, decoder_->drain(shown_only(receive)));
  }
  first_packets_.clear();
  awaited_.clear();
  return status;
}

/// A refusal later in the track needs no restart: FFmpeg goes on in software by itself.
bool TrackDecoder::must_restart_in_software() const {
  return hardware_ && !has_given_pictures_ && hardware_->has_refused();
}

int TrackDecoder::restart_in_software(const Receiver& receive) {
  hardware_->prepare_to_close();
  decoder_ = Decoder(*track_, options_);
  hardware_.reset();
  int status = 0;
  for (const Packet& packet : std::exchange(first_packets_, {})) {
    status = std::min(status, decoder_->decode(*packet.data, shown_only(receive)));
  }
  return status;
}

Decoder::Receiver TrackDecoder::shown_only(const Receiver& receive) {
  return [this, &receive](AvFrame picture) {
    if (must_restart_in_software()) return;
    has_given_pictures_ = true;
    first_packets_.clear();

    const auto entry = awaited_.extract(picture->pts);
    const Awaited packet = entry ? entry.mapped() : Awaited{};
    // Not every decoder leaves out the pictures of hidden packets.
    if (packet.hidden) return;

    const int64_t time = picture->best_effort_timestamp;
    const int64_t timestamp_ns =
        time != AV_NOPTS_VALUE ? to_nanoseconds(time, track_->time_base) : next_timestamp_ns_;
    const int64_t duration_ns = packet.duration > 0 || track_->frame_rate.num <= 0
                                    ? to_nanoseconds(packet.duration, track_->time_base)
                                    : to_nanoseconds(1, av_inv_q(track_->frame_rate));
    next_timestamp_ns_ = timestamp_ns + duration_ns;
    receive({std::move(picture), timestamp_ns, duration_ns});
  };
}

}  // namespace framelane::video
