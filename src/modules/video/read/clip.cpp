#include "modules/video/read/clip.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "framelane/diagnostic.h"
#include "modules/video/av/packet_times.h"

namespace framelane::video {

Clip::Clip(DemuxerOptions file, ClipOptions options)
    : options_(std::move(options)),
      demuxer_(std::move(file)),
      cutter_({.every = options_.every,
               .budget = options_.budget,
               .at_keys = options_.lossless,
               .trims_sound = options_.rounds != 1}) {
  std::optional<int64_t> from_ns = options_.range.from_ns;
  if (from_ns) demuxer_.seek(demuxer_.start_ns() + *from_ns);
  // Packets before the first key frame give no pictures, so they must not be counted.
  if (!from_ns && (options_.every > 1 || options_.budget || options_.rounds != 1)) from_ns = 0;
  round_start_ns_ = demuxer_.start_ns() + from_ns.value_or(0);
  begin_run(from_ns);
}

void Clip::begin_run(std::optional<int64_t> from_ns) {
  const auto in_file = [this](std::optional<int64_t> time_ns) {
    return time_ns ? std::optional(demuxer_.start_ns() + *time_ns) : std::nullopt;
  };
  cutter_.begin({in_file(from_ns), in_file(options_.range.to_ns)});
  is_feeding_ = true;
  failure_ = nullptr;
}

std::optional<Packet> Clip::next() {
  while (true) {
    if (std::optional<Packet> packet = cutter_.pop()) {
      if (!shift(*packet)) continue;
      packet->follows_jump = packet->is_video() && std::exchange(has_just_turned_, false);
      return packet;
    }
    if (is_feeding_) {
      feed_cutter();
    } else if (!turn_round()) {
      return std::nullopt;
    }
  }
}

void Clip::seek(int64_t time_ns) {
  time_ns = std::max(time_ns, options_.range.from_ns.value_or(0));
  demuxer_.seek(demuxer_.start_ns() + time_ns);
  begin_run(time_ns);
  was_sought_ = true;
  sound_until_ns_.clear();
}

void Clip::feed_cutter() {
  std::optional<Packet> packet;
  try {
    if (cutter_.wants_more()) packet = demuxer_.read();
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  if (packet) return cutter_.push(*std::move(packet));
  cutter_.end();
  is_feeding_ = false;
}

bool Clip::turn_round() {
  if (failure_ && !cutter_.has_all_pictures()) std::rethrow_exception(failure_);
  if (options_.budget && *options_.budget == 0) return false;
  const TimeRange covered = cutter_.covered();
  if (!std::exchange(was_sought_, false)) {
    if (!covered.from_ns) throw_no_pictures();
    round_start_ns_ = *covered.from_ns;
  }
  if (round_ + 1 == options_.rounds) return false;
  round_ += 1;
  has_just_turned_ = true;

  const int64_t from_ns = options_.range.from_ns.value_or(0);
  offset_ns_ += covered.to_ns.value_or(round_start_ns_ + demuxer_.duration_ns().value_or(0)) -
                round_start_ns_;
  demuxer_.seek(demuxer_.start_ns() + from_ns);
  begin_run(from_ns);
  return true;
}

bool Clip::shift(Packet& packet) {
  if (options_.rounds == 1) return true;
  shift_times(packet, offset_ns_);
  if (packet.is_video()) return true;
  int64_t& until_ns = sound_until_ns_.try_emplace(packet.track.get(), INT64_MIN).first->second;
  if (std::midpoint(shown_at(packet), shown_until(packet)) < until_ns) return false;
  until_ns = shown_until(packet);
  return true;
}

void Clip::throw_no_pictures() const {
  const auto& [from_ns, to_ns] = options_.range;
  if (!from_ns && !to_ns) {
    throw Error("E652", "its video track has no pictures", "Copy or export the file again.");
  }
  const std::optional<int64_t> length_ns = demuxer_.duration_ns();
  const auto seconds = [](int64_t time_ns) {
    return fmt::format("{:.10g} s", static_cast<double>(time_ns) / 1e9);
  };
  throw Error("E656",
              fmt::format("no picture is shown from {}{}{}", seconds(from_ns.value_or(0)),
                          to_ns ? " to " + seconds(*to_ns) : " on",
                          length_ns ? "; the video lasts " + seconds(*length_ns) : ""),
              "Give a start and an end within the video.");
}

}  // namespace framelane::video
