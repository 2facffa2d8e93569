#include "modules/video/write/time_mender.h"

#include <algorithm>

#include "modules/video/av/bitstream_filter.h"

namespace framelane::video {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kLongestPause = 3600 * kSecond;
constexpr int64_t kLongestSoundOverlap = kSecond / 4;
constexpr int kMostReorderedPictures = 16;
constexpr AVRational kUsualFrameRate{30, 1};

/// In the track's base. Sound may have none.
int64_t duration_of(const Packet& packet) {
  if (packet.data->duration > 0 || !packet.is_video()) {
    return std::max<int64_t>(packet.data->duration, 0);
  }
  const Track& track = *packet.track;
  const AVRational rate = track.frame_rate.num > 0 ? track.frame_rate : kUsualFrameRate;
  return std::max<int64_t>(av_rescale_q(1, av_inv_q(rate), track.time_base), 1);
}

}  // namespace

bool TimeMender::follows(const Clock& clock, const Packet& packet, int64_t time) {
  if (!clock.latest) return true;
  const int64_t step = time - *clock.latest;
  if (step > kLongestPause) return false;
  if (!packet.is_video()) return step > -kLongestSoundOverlap;
  if (packet.is_key()) return step > 0;
  // Pictures that are sent ahead of a pause in a variable rate may be far ahead.
  const int64_t reordering = kMostReorderedPictures * (clock.end - *clock.latest);
  return packet.track->parameters->video_delay > 0 || step > -std::max(reordering, kSecond);
}

void TimeMender::restart(Clock& clock, const Packet& packet, int64_t time) {
  int64_t end = clock.end;
  std::optional<int64_t> shared_offset;
  for (const Clock& other : clocks_) {
    if (other.restarts == clock.restarts && other.latest) end = std::max(end, other.end);
    if (other.restarts == clock.restarts + 1 && follows(clock, packet, time + other.offset)) {
      shared_offset = other.offset;
    }
  }
  clock.offset = shared_offset.value_or(end - time);
  clock.restarts += 1;
}

/// At a loop's turn only the hidden pictures go back in time, so the sound has no cause to restart.
void TimeMender::move_others_with(const Clock& restarted) {
  for (Clock& other : clocks_) {
    if (other.restarts + 1 != restarted.restarts) continue;
    other.offset = restarted.offset;
    other.restarts = restarted.restarts;
  }
}

Packet TimeMender::mend(const Packet& packet, size_t lane) {
  if (lane >= clocks_.size()) clocks_.resize(lane + 1);
  Clock& clock = clocks_[lane];
  const AVRational base = packet.track->time_base;
  AvPacket data = copy_of(*packet.data);
  data->duration = duration_of(packet);
  if (data->pts == AV_NOPTS_VALUE) data->pts = data->dts;
  if (data->pts == AV_NOPTS_VALUE) data->pts = to_ticks(clock.end - clock.offset, base);

  const int64_t given = to_nanoseconds(data->pts, base);
  if (!follows(clock, packet, given + clock.offset)) {
    restart(clock, packet, given);
    if (packet.follows_jump) move_others_with(clock);
  }
  const int64_t time = given + clock.offset;
  const int64_t duration = to_nanoseconds(data->duration, base);

  // Decoding times are the presentation times, sorted and delayed by the depth of the reordering.
  const int delay = std::clamp(packet.track->parameters->video_delay, 0, kMostReorderedPictures);
  for (int early = 1; !clock.latest && early <= delay; ++early) {
    clock.undecoded.insert(time - early * duration);
  }
  clock.undecoded.insert(time);
  const int64_t sorted = clock.undecoded.extract(clock.undecoded.begin()).value();

  const int64_t offset = to_ticks(clock.offset, base);
  data->pts += offset;
  data->dts = data->dts == AV_NOPTS_VALUE ? to_ticks(sorted, base) : data->dts + offset;
  data->dts = std::min(data->dts, data->pts);
  if (!clock.latest || time > *clock.latest) {
    clock.latest = time;
    clock.end = time + duration;
  }
  return {packet.track, std::move(data)};
}

}  // namespace framelane::video
