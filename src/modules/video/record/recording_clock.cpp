#include "modules/video/record/recording_clock.h"

#include <algorithm>
#include <utility>

#include "modules/video/av/bitstream_filter.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/live/wall_clock.h"
#include "modules/video/read/track_description.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

/// After a Flush, a longer gap starts a new file. Without one it may be a slow camera's pace.
constexpr int64_t kLongestLossNs = kSecondNs;
constexpr int64_t kLongestPauseNs = 1800 * kSecondNs;
constexpr size_t kMostEarlySound = 1024;

int64_t time_of(const Packet& packet) {
  if (packet.data->pts != AV_NOPTS_VALUE) return shown_at(packet);
  return packet.data->dts != AV_NOPTS_VALUE ? decoded_at(packet) : 0;
}

int reordering_of(const Track& track) {
  return std::clamp<int>(track.parameters->video_delay, 0, kDeepestReordering);
}

}  // namespace

std::vector<RecordingClock::Item> RecordingClock::stamp(Packet packet) {
  if (packet.is_video()) {
    if (offset_ns_ || packet.is_key()) take_picture(std::move(packet));
  } else if (!options_.is_even) {
    early_sound_.push_back(std::move(packet));
    if (early_sound_.size() > kMostEarlySound) early_sound_.pop_front();
  }
  for (; !is_interrupted_ && !early_sound_.empty(); early_sound_.pop_front()) {
    shift_times(early_sound_.front(), *offset_ns_);
    ready_.emplace_back(std::move(early_sound_.front()));
  }
  return std::exchange(ready_, {});
}

std::vector<RecordingClock::Item> RecordingClock::interrupt() {
  is_interrupted_ = true;
  order_.settle();
  space_evenly();
  return std::exchange(ready_, {});
}

bool RecordingClock::meet_key(const Packet& key) {
  const int64_t given_ns = time_of(key);
  if (!offset_ns_) {
    keeps_own_times_ = is_wall_clock(given_ns) && !options_.start_ns;
    const int64_t now_ns = wall_clock_now() / kMillisecondNs * kMillisecondNs;
    offset_ns_ = keeps_own_times_ ? 0 : options_.start_ns.value_or(now_ns) - given_ns;
    return true;
  }
  const int64_t time_ns = given_ns + *offset_ns_;
  if (time_ns <= latest_ns_) {
    if (keeps_own_times_) return true;
    offset_ns_ = end_ns_ - given_ns;  // A file that starts again, or pictures with no times.
  }
  const int64_t gap_ns = given_ns + *offset_ns_ - end_ns_;
  const bool is_due =
      options_.is_even && options_.segment_ns > 0 &&
      given_ns + *offset_ns_ - file_start_ns_ + kMillisecondNs >= options_.segment_ns;
  return is_due || gap_ns > (is_interrupted_ ? kLongestLossNs : kLongestPauseNs);
}

void RecordingClock::take_picture(Packet picture) {
  const bool is_first = !offset_ns_;
  const bool starts_file = picture.is_key() && meet_key(picture);
  const int64_t time_ns = time_of(picture) + *offset_ns_;
  if (starts_file) {
    order_.settle();
    space_evenly();
    if (!is_first) ready_.emplace_back(Break{});
    order_ = DisplayOrder<Packet>(reordering_of(*picture.track));
    decoded_pictures_ = 0;
    file_start_ns_ = time_ns;
  }
  if (starts_file || time_ns > latest_ns_) {
    const int64_t duration_ns = to_nanoseconds(picture.data->duration, picture.track->time_base);
    latest_ns_ = time_ns;
    end_ns_ = time_ns + (duration_ns > 0 ? duration_ns : kSecondNs / options_.fps);
  }
  is_interrupted_ = false;
  shift_times(picture, *offset_ns_);
  if (!options_.is_even) {
    ready_.emplace_back(std::move(picture));
    return;
  }
  order_.push(std::move(picture), time_ns);
  space_evenly();
}

void RecordingClock::space_evenly() {
  constexpr AVRational kClock{1, 90'000};
  while (auto entry = order_.pop()) {
    Packet& picture = entry->item;
    if (picture.track != given_track_) {
      given_track_ = picture.track;
      even_track_ = with_parameters(*given_track_, copy_of(*given_track_->parameters));
      even_track_->time_base = kClock;
      even_track_->frame_rate = {options_.fps, 1};
      even_track_->side_tracks.clear();
    }
    const auto time_at = [&](int64_t place) {
      return to_ticks(file_start_ns_, kClock) + av_rescale_q(place, {1, options_.fps}, kClock);
    };
    picture.track = even_track_;
    AVPacket& data = edit(picture);
    data.pts = time_at(*entry->rank);
    data.dts = time_at(decoded_pictures_++ - reordering_of(*even_track_));
    data.duration = time_at(*entry->rank + 1) - data.pts;
    ready_.emplace_back(std::move(picture));
  }
}

}  // namespace framelane::video
