#include "modules/video/live/wall_clock.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

namespace framelane::video {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kMillisecond = 1'000'000;
/// A sender has reset its clock when its times go back, or outrun ours, by more than these.
constexpr int64_t kLongestStepBack = kSecond;
constexpr int64_t kLongestLeap = 10 * kSecond;
/// Further than this from our clock, times are eased towards it by one part in kDriftShare, which
/// is more than any crystal is off.
constexpr int64_t kToleratedDrift = kSecond;
constexpr int64_t kDriftShare = 1000;
/// Further behind, our clock has been set, as when a machine first learns the date.
constexpr int64_t kLongestLag = 60 * kSecond;

}  // namespace

int64_t wall_clock_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void WallClock::restart(int64_t start_ns) {
  start_ns_ = std::max(start_ns, latest_ns_ + kMillisecond);
  session_offset_ns_.reset();
  drift_ns_ = 0;
  lanes_.clear();
}

Packet WallClock::stamp(const Packet& packet, int64_t arrival_ns) {
  const AVRational base = packet.track->time_base;
  const int64_t time_ns = to_nanoseconds(packet.data->dts, base);
  Lane& lane = lane_for(packet, time_ns, arrival_ns);
  const int64_t step_ns = time_ns - lane.last_ns;
  const int64_t waited_ns = std::max<int64_t>(arrival_ns - lane.last_arrival_ns, 0);
  if (step_ns < -kLongestStepBack || step_ns > waited_ns + kLongestLeap) {
    lane.offset_ns = std::max(arrival_ns, latest_ns_ + kMillisecond) - time_ns - drift_ns_;
  } else if (packet.is_video()) {
    follow_drift(arrival_ns - (time_ns + lane.offset_ns + drift_ns_), step_ns, packet.is_key());
  }

  AvPacket data(allocated(av_packet_clone(packet.data.get())));
  const int64_t offset = to_ticks(lane.offset_ns + drift_ns_, base);
  data->dts = std::max(data->dts + offset, lane.last_dts + 1);
  data->pts = std::max(data->pts + offset, data->dts);
  lane.last_ns = time_ns;
  lane.last_arrival_ns = arrival_ns;
  lane.last_dts = data->dts;
  latest_ns_ = std::max(latest_ns_, to_nanoseconds(data->pts, base));
  return {packet.track, std::move(data)};
}

WallClock::Lane& WallClock::lane_for(const Packet& packet, int64_t time_ns, int64_t arrival_ns) {
  if (!session_offset_ns_) session_offset_ns_ = start_ns_ - time_ns;
  // A track's first packet is judged against the start of the session.
  const Lane fresh{.offset_ns = *session_offset_ns_,
                   .last_ns = start_ns_ - *session_offset_ns_,
                   .last_arrival_ns = std::min(start_ns_, arrival_ns)};
  return lanes_.try_emplace(packet.track.get(), fresh).first->second;
}

void WallClock::follow_drift(int64_t error_ns, int64_t step_ns, bool is_key) {
  if (error_ns > kLongestLag && is_key) {  // Where a recorder can start a file.
    drift_ns_ += error_ns;
  } else if (std::abs(error_ns) > kToleratedDrift && step_ns > 0) {
    drift_ns_ += (error_ns > 0 ? step_ns : -step_ns) / kDriftShare;
  }
}

}  // namespace framelane::video
