#include "modules/video/read/order_timer.h"

namespace framelane::video {

OrderTimer::OrderTimer(const Track& video, size_t depth)
    : parser_(*video.parameters), order_(depth), delay_(video.parameters->video_delay) {}

void OrderTimer::push(AvPacket packet, bool is_picture) {
  if (!is_picture) return order_.push(std::move(packet), std::nullopt);
  const int count = parser_.parse(*packet).output_picture_number;
  if ((packet->flags & AV_PKT_FLAG_KEY) != 0 && count <= highest_count_) {
    order_.settle();  // The counts start anew.
    highest_count_ = count;
  }
  highest_count_ = std::max(highest_count_, count);

  const int64_t time = packet->dts != AV_NOPTS_VALUE ? packet->dts : next_time_;
  next_time_ = time + packet->duration;
  times_[pictures_++] = time;
  packet->dts = time - delay_ * packet->duration;
  order_.push(std::move(packet), count);
}

AvPacket OrderTimer::pop() {
  auto entry = order_.pop();
  if (!entry) return nullptr;
  if (entry->rank) entry->item->pts = times_.extract(*entry->rank).mapped();
  return std::move(entry->item);
}

}  // namespace framelane::video
