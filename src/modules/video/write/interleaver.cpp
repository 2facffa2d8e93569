#include "modules/video/write/interleaver.h"

#include <algorithm>
#include <utility>

namespace framelane::video {
namespace {

/// How much video may wait for sound that does not come.
constexpr int64_t kPatienceNs = 5'000'000'000;
constexpr int64_t kLivePatienceNs = 500'000'000;

int64_t place_in_time(const Packet& packet) {
  return packet.is_key() ? shown_at(packet) : decoded_at(packet);
}

}  // namespace

void Interleaver::push(const Packet& packet) {
  if (packet.data->size <= 0 || (!sound_ && !packet.is_video())) return;
  const std::optional<Packet> kept = packet.is_video() ? splicer_.splice(packet) : packet;
  if (!kept) return;
  bytes_ += bytes_held_by(*kept);
  if (kept->is_video() && kept->track != lanes_[0].track) take_tracks(kept->track);
  place(*kept);
  for (; bytes_ > kMostBytes && !strays_.empty(); strays_.pop_front()) {
    bytes_ -= bytes_held_by(strays_.front());
    lost_strays_ = true;
  }
}

void Interleaver::take_tracks(const std::shared_ptr<const Track>& video) {
  lanes_[0].track = video;
  if (!sound_) return;
  lanes_.resize(std::max(lanes_.size(), video->side_tracks.size() + 1));
  for (size_t side = 0; side < video->side_tracks.size(); ++side) {
    lanes_[side + 1].track = video->side_tracks[side];
  }
  for (const Packet& stray : std::exchange(strays_, {})) place(stray);
}

void Interleaver::place(const Packet& packet) {
  const auto lane = std::ranges::find(lanes_, packet.track, &Lane::track);
  if (lane == lanes_.end()) return strays_.push_back(packet);
  lane->packets.push_back(mender_.mend(packet, lane - lanes_.begin()));
  lane->is_stalled = false;
}

bool Interleaver::waits_for(Lane& empty_lane) {
  const std::deque<Packet>& video = lanes_[0].packets;
  if (!video.empty()) {
    const int64_t patience = lanes_[0].track->live ? kLivePatienceNs : kPatienceNs;
    empty_lane.is_stalled |= decoded_at(video.back()) - decoded_at(video.front()) > patience;
  }
  return !empty_lane.is_stalled && bytes_ <= kMostBytes;
}

std::optional<Interleaver::Entry> Interleaver::pop(bool at_end) {
  Lane* first = nullptr;
  for (Lane& lane : lanes_) {
    if (lane.packets.empty()) {
      if (!at_end && waits_for(lane)) return std::nullopt;
    } else if (first == nullptr ||
               place_in_time(lane.packets.front()) < place_in_time(first->packets.front())) {
      first = &lane;
    }
  }
  if (first == nullptr) return std::nullopt;
  Entry entry{std::move(first->packets.front()), static_cast<size_t>(first - lanes_.data())};
  first->packets.pop_front();
  bytes_ -= bytes_held_by(entry.packet);
  return entry;
}

const Packet* Interleaver::peek(size_t lane) const {
  return lane < lanes_.size() && !lanes_[lane].packets.empty() ? &lanes_[lane].packets.front()
                                                               : nullptr;
}

}  // namespace framelane::video
