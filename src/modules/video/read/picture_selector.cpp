#include "modules/video/read/picture_selector.h"

#include <algorithm>

#include "modules/video/av/packet_times.h"

namespace framelane::video {

void PictureSelector::push(Packet packet) {
  const bool needs_rank = hides_any() && is_shown_picture(packet);
  const auto key = needs_rank ? std::optional(packet.data->pts) : std::nullopt;
  order_.push(std::move(packet), key);
}

std::optional<Packet> PictureSelector::pop() {
  auto entry = order_.pop();
  if (!entry) return std::nullopt;
  Packet& packet = entry->item;
  if (!entry->rank) return std::move(packet);
  if (*entry->rank % every_ == 0 && grant(*entry->rank / every_)) {
    given_ += 1;
    if (every_ > 1) edit(packet).duration *= every_;
  } else {
    hide(packet);
  }
  return std::move(packet);
}

void PictureSelector::restart() {
  if (budget_) *budget_ += granted_ - given_;
  granted_ = given_ = 0;
  order_ = DisplayOrder<Packet>();
}

/// The budget must also cover the pictures that are decoded later and shown earlier.
bool PictureSelector::grant(uint64_t ordinal) {
  if (!budget_) return true;
  if (ordinal >= granted_) {
    const uint64_t taken = std::min(ordinal + 1 - granted_, *budget_);
    *budget_ -= taken;
    granted_ += taken;
  }
  return ordinal < granted_;
}

}  // namespace framelane::video
