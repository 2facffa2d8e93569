#include "modules/video/live/live_buffer.h"

#include <utility>

namespace framelane::video {
namespace {

constexpr int kMebibyteShift = 20;
/// So that a flood of tiny packets reaches the limit too.
constexpr size_t kBookkeepingBytes = 512;

size_t bytes_of(const Frame& frame) {
  return packed_bytes(frame->payload.format) + kBookkeepingBytes;
}

size_t count_of(const Frame& frame) { return frame->info.auxiliary ? 0 : 1; }

/// Null for a frame that no other depends on: a picture, or sound.
const Packet* video_packet_of(const Frame& frame) {
  const auto* packet = frame->find<Packet>();
  return packet != nullptr && packet->is_video() ? packet : nullptr;
}

}  // namespace

LiveClock::duration from_seconds(double seconds) {
  return std::chrono::round<LiveClock::duration>(std::chrono::duration<double>(seconds));
}

std::vector<PropertySpec> live_buffer_properties(const LiveLimits& defaults) {
  return {
      {.name = "buffer_seconds",
       .type = PropertyType::Float,
       .default_value = std::chrono::duration<double>(defaults.age).count(),
       .min = 0.01,
       .max = 3600,
       .help = "A live frame that has waited longer than this is dropped."},
      {.name = "buffer_frames",
       .type = PropertyType::Int,
       .default_value = static_cast<int64_t>(defaults.frames),
       .min = 1,
       .max = 1'000'000,
       .help = "When more live frames than this are waiting, the oldest are dropped."},
      {.name = "buffer_mib",
       .type = PropertyType::Int,
       .default_value = static_cast<int64_t>(defaults.bytes >> kMebibyteShift),
       .min = 1,
       .max = 65536,
       .help = "When the waiting live frames take more MiB than this, the oldest are dropped."}};
}

LiveLimits live_limits(const Properties& properties) {
  return {.frames = static_cast<size_t>(properties.integer("buffer_frames")),
          .bytes = static_cast<size_t>(properties.integer("buffer_mib")) << kMebibyteShift,
          .age = from_seconds(properties.number("buffer_seconds"))};
}

void LiveBuffer::push(Item item, LiveClock::time_point now) {
  const std::lock_guard lock(mutex_);
  frames_ += count_of(item.frame);
  bytes_ += bytes_of(item.frame);
  entries_.push_back({std::move(item), now});
  while (entries_.size() > 1 && is_over_limit(now)) {
    const Frame lost = remove_oldest().frame;
    dropped_ += count_of(lost);
    if (video_packet_of(lost) != nullptr) gate_.close();
  }
  changed_.notify_one();
}

void LiveBuffer::close() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

std::optional<LiveBuffer::Item> LiveBuffer::pop(LiveClock::duration patience) {
  const LiveClock::time_point deadline = LiveClock::now() + patience;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_until(lock, deadline, [this] { return is_closed_ || !entries_.empty(); });
    if (entries_.empty()) return std::nullopt;
    Item item = remove_oldest();
    if (admit(item)) return item;
    dropped_ += count_of(item.frame);
  }
}

bool LiveBuffer::is_exhausted() const {
  const std::lock_guard lock(mutex_);
  return is_closed_ && entries_.empty();
}

uint64_t LiveBuffer::take_dropped() {
  const std::lock_guard lock(mutex_);
  return std::exchange(dropped_, 0);
}

bool LiveBuffer::is_over_limit(LiveClock::time_point now) const {
  return frames_ > limits_.frames || bytes_ > limits_.bytes ||
         now - entries_.front().arrival > limits_.age;
}

LiveBuffer::Item LiveBuffer::remove_oldest() {
  Item item = std::move(entries_.front().item);
  entries_.pop_front();
  frames_ -= count_of(item.frame);
  bytes_ -= bytes_of(item.frame);
  return item;
}

bool LiveBuffer::admit(Item& item) {
  const Packet* packet = video_packet_of(item.frame);
  if (packet == nullptr) return true;
  item.follows_jump = item.follows_jump || gate_.is_closed();
  return gate_.admits(*packet);
}

}  // namespace framelane::video
