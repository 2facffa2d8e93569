#include "modules/video/record/history.h"

#include <algorithm>

#include "modules/video/av/packet.h"

namespace framelane::video {

TimedFrame::TimedFrame(Frame whole) : frame(std::move(whole)), decoded_ns(shown_ns()) {
  const Packet* packet =
      frame->payload.kind() == FrameKind::Encoded ? frame->find<Packet>() : nullptr;
  if (packet == nullptr || is_sound()) return;
  if (packet->data->dts != AV_NOPTS_VALUE) {
    decoded_ns = to_nanoseconds(packet->data->dts, packet->track->time_base);
  }
  is_key = packet->is_key();
}

void History::add(const TimedFrame& frame) {
  if (frame.is_sound()) {
    sound_.push_back(frame);
  } else {
    if (frame.is_key && !groups_.empty() && frame.shown_ns() < groups_.back().back().shown_ns()) {
      *this = History(limits_);
    }
    if (frame.is_key) groups_.emplace_back();
    if (groups_.empty()) return;
    groups_.back().push_back(frame);
    pictures_ += 1;
    end_ns_ = std::max(end_ns_, frame.end_ns());
  }
  bytes_ += frame.bytes();
}

bool History::trim() {
  while (is_long_enough_without_oldest()) drop_oldest_group();
  while (!groups_.empty() && !sound_.empty() && sound_.front().end_ns() < *start_ns()) {
    drop_oldest_sound();
  }
  const bool fits = bytes_ <= limits_.bytes;
  while (bytes_ > limits_.bytes) groups_.empty() ? drop_oldest_sound() : drop_oldest_group();
  return fits;
}

bool History::is_long_enough_without_oldest() const {
  if (groups_.size() < 2) return false;
  const int64_t rest = limits_.length_is_time ? end_ns_ - groups_[1].front().shown_ns()
                                              : pictures_ - std::ssize(groups_.front());
  return rest >= limits_.length;
}

void History::drop_oldest_group() {
  for (const TimedFrame& picture : groups_.front()) bytes_ -= picture.bytes();
  pictures_ -= std::ssize(groups_.front());
  groups_.pop_front();
  has_dropped_ = true;
}

void History::drop_oldest_sound() {
  bytes_ -= sound_.front().bytes();
  sound_.pop_front();
}

std::optional<int64_t> History::start_ns() const {
  return groups_.empty() ? std::nullopt : std::optional(groups_.front().front().shown_ns());
}

std::vector<TimedFrame> History::since(int64_t time_ns) const {
  auto group = std::ranges::upper_bound(groups_, time_ns, {},
                                        [](const Group& one) { return one.front().shown_ns(); });
  if (group != groups_.begin()) --group;
  std::vector<TimedFrame> frames;
  auto sound = sound_.begin();
  for (; group != groups_.end(); ++group) {
    for (const TimedFrame& picture : *group) {
      for (; sound != sound_.end() && sound->decoded_ns < picture.decoded_ns; ++sound) {
        frames.push_back(*sound);
      }
      frames.push_back(picture);
    }
  }
  frames.insert(frames.end(), sound, sound_.end());
  return frames;
}

}  // namespace framelane::video
