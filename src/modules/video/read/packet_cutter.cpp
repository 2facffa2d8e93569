#include "modules/video/read/packet_cutter.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "modules/video/av/packet_times.h"
#include "modules/video/read/dependence.h"

namespace framelane::video {
namespace {

/// Containers such as Matroska round times to milliseconds.
constexpr int64_t kRoundingNs = 500'000;
constexpr int64_t kLongestSoundLagNs = 2'000'000'000;
constexpr size_t kMostHiddenBytes = size_t{32} << 20;
constexpr size_t kMostWaitingSound = 4096;

bool is_before(int64_t time_ns, const std::optional<int64_t>& bound) {
  return bound && time_ns < *bound - kRoundingNs;
}

bool is_from(int64_t time_ns, const std::optional<int64_t>& bound) {
  return bound && !is_before(time_ns, bound);
}

int64_t middle_of(const Packet& sound) {
  return std::midpoint(shown_at(sound), shown_until(sound));
}

}  // namespace

PacketCutter::PacketCutter(const CutterOptions& options)
    : at_keys_(options.at_keys),
      trims_sound_(options.trims_sound),
      selector_(options.every, options.budget) {}

void PacketCutter::begin(const TimeRange& range) {
  if (!run_.has_ended || !run_.ready.empty()) selector_.restart();
  run_ = {.range = range};
}

void PacketCutter::push(Packet packet) {
  if (packet.is_video() && !apply_range(packet)) {
    run_.is_past_range = true;
    selector_.settle();
    run_.wants_more = !packet.track->side_tracks.empty() &&
                      decoded_at(packet) - kLongestSoundLagNs < run_.covered.to_ns;
  } else {
    selector_.push(std::move(packet));
  }
  take_selected();
}

void PacketCutter::end() {
  selector_.settle();
  take_selected();
  if (!trims_sound_ && !has_all_pictures() && run_.sent_until_ns) {
    release_sound(run_.range.to_ns.value_or(INT64_MAX));
  }
  run_.has_ended = true;
}

std::optional<Packet> PacketCutter::pop() {
  if (run_.ready.empty()) return std::nullopt;
  Packet packet = std::move(run_.ready.front());
  run_.ready.pop_front();
  return packet;
}

bool PacketCutter::apply_range(Packet& picture) {
  TimeRange& range = run_.range;
  const int64_t time = shown_at(picture);
  if (picture.is_key() && !std::exchange(run_.has_met_key, true) && at_keys_ && range.from_ns) {
    range.from_ns = time;
  }
  // No picture is shown before it is decoded.
  const bool is_past = at_keys_ ? picture.is_key() && is_from(time, range.to_ns)
                                : is_from(decoded_at(picture), range.to_ns);
  if (is_past || run_.is_past_range) return false;
  if (picture.is_hidden()) return true;
  if (is_before(time, range.from_ns) || (!at_keys_ && is_from(time, range.to_ns))) {
    hide(picture);
    return true;
  }
  run_.covered = {std::min(time, run_.covered.from_ns.value_or(INT64_MAX)),
                  std::max(shown_until(picture), run_.covered.to_ns.value_or(INT64_MIN))};
  return true;
}

void PacketCutter::take_selected() {
  while (std::optional<Packet> packet = selector_.pop()) {
    if (packet->is_video()) {
      take_picture(*std::move(packet));
      continue;
    }
    run_.sound.push_back(*std::move(packet));
    release_sound(end_of_sent_pictures());
    if (run_.sound.size() <= kMostWaitingSound) continue;
    const int64_t oldest = middle_of(run_.sound.front());
    if (is_from(oldest, run_.range.to_ns) || (trims_sound_ && run_.sent_until_ns)) {
      run_.sound.pop_back();
    } else {
      release_sound(oldest + 1);
    }
  }
}

void PacketCutter::take_picture(Packet picture) {
  if (picture.is_hidden() || !run_.hidden.empty()) {
    const Dependence dependence = dependence_of(picture);
    if (dependence.restarts && (dependence.has_parameters || !run_.hidden_have_parameters)) {
      run_.hidden.clear();
      release_hidden();
    }
    if (picture.is_hidden()) {
      if (!dependence.is_referenced) return;
      run_.hidden_bytes += bytes_held_by(picture);
      run_.hidden_have_parameters |= dependence.has_parameters;
      run_.hidden.push_back(std::move(picture));
      if (run_.hidden_bytes > kMostHiddenBytes) release_hidden();
      return;
    }
    release_hidden();
  }
  // The sound goes first, since the engine may end a source at any shown picture.
  run_.sent_until_ns = std::max(shown_until(picture), run_.sent_until_ns.value_or(INT64_MIN));
  release_sound(end_of_sent_pictures());
  run_.ready.push_back(std::move(picture));
}

void PacketCutter::release_hidden() {
  std::ranges::move(run_.hidden, std::back_inserter(run_.ready));
  run_.hidden.clear();
  run_.hidden_bytes = 0;
  run_.hidden_have_parameters = false;
}

/// With `every`, the last picture may last longer than those that it stands for.
int64_t PacketCutter::end_of_sent_pictures() const {
  return std::min(run_.sent_until_ns, run_.covered.to_ns).value_or(INT64_MIN);
}

void PacketCutter::release_sound(int64_t until_ns) {
  for (; !run_.sound.empty() && middle_of(run_.sound.front()) < until_ns; run_.sound.pop_front()) {
    if (is_before(middle_of(run_.sound.front()), run_.range.from_ns)) continue;
    run_.ready.push_back(std::move(run_.sound.front()));
  }
}

}  // namespace framelane::video
