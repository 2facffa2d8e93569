#include "modules/video/read/timeline.h"

#include <algorithm>
#include <cmath>

#include "framelane/diagnostic.h"

namespace framelane::video {
namespace {

/// A longer pause is a jump.
constexpr int64_t kLongestPauseNs = 10'000'000'000;
/// MPEG's clocks have 33 bits.
constexpr int64_t kClockPeriod = int64_t{1} << 33;
/// Sums of a few such times fit 64 bits.
constexpr double kLargestTime = 3e18;

void check_range(int64_t ticks, AVRational time_base) {
  const double scale = std::max(av_q2d(time_base) * 1e9, 1.0);
  if (ticks == AV_NOPTS_VALUE || std::abs(static_cast<double>(ticks)) * scale < kLargestTime)
    return;
  throw Error("E654", "the video has a time that is more than 95 years from zero",
              "Copy or export the file again.");
}

}  // namespace

void Timeline::place(AVPacket& packet, const Track& track) {
  for (const int64_t ticks : {packet.pts, packet.dts, packet.duration}) {
    check_range(ticks, track.time_base);
  }
  Lane& lane = lanes_[packet.stream_index];
  const bool has_dts = packet.dts != AV_NOPTS_VALUE;
  const bool has_pts = packet.pts != AV_NOPTS_VALUE;
  if (!has_dts && has_pts && !lane.last_dts) {
    packet.dts = packet.pts - track.parameters->video_delay * packet.duration;
  } else if (!has_dts) {
    packet.dts = lane.next_dts - lane.offset;
    if (has_pts) packet.dts = std::min(packet.dts, packet.pts);
  }
  if (!has_pts) packet.pts = packet.dts;

  if (closes_jumps_ && lane.last_dts) close_jump(packet, track.time_base, lane);
  packet.pts += lane.offset;
  packet.dts += lane.offset;
  const int64_t end = packet.pts + packet.duration;
  lane.end = lane.last_dts ? std::max(lane.end, end) : end;
  lane.last_dts = packet.dts;
  lane.next_dts = packet.dts + packet.duration;
  end_ns_ = std::max(end_ns_, to_nanoseconds(end, track.time_base));
}

void Timeline::close_jump(const AVPacket& packet, AVRational time_base, Lane& lane) {
  const int64_t last_dts = lane.last_dts.value_or(0);
  const auto continues = [&](int64_t offset) {
    const int64_t dts = packet.dts + offset;
    return dts >= last_dts && to_nanoseconds(dts - lane.next_dts, time_base) <= kLongestPauseNs;
  };
  for (const int64_t wrap : {int64_t{0}, kClockPeriod, -kClockPeriod}) {
    if (!continues(lane.offset + wrap)) continue;
    lane.offset += wrap;
    return;
  }
  // Tracks stay in step by sharing the offset of the first to meet the jump.
  const int64_t shared = to_ticks(newest_offset_ns_, time_base);
  const int64_t least = std::max(lane.end - packet.pts, last_dts + 1 - packet.dts);
  if (continues(shared)) {
    lane.offset = std::max(shared, least);
    return;
  }
  lane.offset = std::max(to_ticks(end_ns_, time_base) - packet.pts, least);
  newest_offset_ns_ = to_nanoseconds(lane.offset, time_base);
}

}  // namespace framelane::video
