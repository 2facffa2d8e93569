#include "fake_stream.h"

#include <fcntl.h>

#include <fstream>
#include <sstream>

namespace fake {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

/// The offset that names a memory in mmap().
uint32_t cookie(size_t index, size_t memory) { return (index * VIDEO_MAX_PLANES + memory) << 16; }

std::string read_file(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(in_folder(name)).rdbuf();
  return bytes.str();
}

}  // namespace

int Stream::request_buffers(v4l2_requestbuffers& request, const Json& mode) {
  if (request.type != type_ || request.memory != V4L2_MEMORY_MMAP) return misuse("a bad REQBUFS");
  if (rate_ != 0) return misuse("REQBUFS while streaming", EBUSY);
  mode_ = &mode;
  request.count = std::min(request.count, camera_.value("most_buffers", 32U));
  buffers_.assign(request.count, {});
  for (Buffer& buffer : buffers_) {
    for (const size_t size : mode["sizes"]) {
      buffer.memories.push_back(std::make_shared<Memory>(size + camera_.value("data_offset", 0)));
      buffer.used.push_back(0);
    }
  }
  return 0;
}

bool Stream::is_valid(const v4l2_buffer& request) const {
  return request.type == type_ && request.index < buffers_.size() &&
         (!V4L2_TYPE_IS_MULTIPLANAR(type_) ||
          (request.m.planes != nullptr && request.length >= buffers_[0].memories.size() &&
           request.length <= VIDEO_MAX_PLANES));
}

int Stream::query(v4l2_buffer& request) const {
  if (!is_valid(request)) return misuse("a bad buffer");
  const Buffer& buffer = buffers_[request.index];
  if (!V4L2_TYPE_IS_MULTIPLANAR(type_)) {
    request.length = buffer.memories[0]->size;
    request.bytesused = buffer.used[0];
    request.m.offset = cookie(request.index, 0);
    return 0;
  }
  request.length = buffer.memories.size();
  for (size_t memory = 0; memory < request.length; ++memory) {
    request.m.planes[memory] = {.bytesused = buffer.used[memory],
                                .length = static_cast<uint32_t>(buffer.memories[memory]->size),
                                .m = {.mem_offset = cookie(request.index, memory)},
                                .data_offset = camera_.value("data_offset", 0U)};
  }
  return 0;
}

int Stream::queue(v4l2_buffer& request) {
  if (!is_valid(request) || request.memory != V4L2_MEMORY_MMAP) return misuse("a bad QBUF");
  Buffer& buffer = buffers_[request.index];
  if (buffer.is_with_driver) return misuse("a buffer was queued twice");
  run_sensor();
  // Whoever still reads it then sees rubbish.
  for (const auto& memory : buffer.memories) memory->store(std::string(memory->size, '\xEE'));
  buffer.is_with_driver = true;
  empty_.push_back(request.index);
  return 0;
}

int Stream::dequeue(v4l2_buffer& request) {
  if (rate_ == 0) return misuse("DQBUF while not streaming");
  request.index = 0;
  if (!is_valid(request) || request.memory != V4L2_MEMORY_MMAP) return misuse("a bad DQBUF");
  run_sensor();
  if (filled_.empty()) return is_unplugged_ ? -ENODEV : -EAGAIN;
  request.index = filled_.front();
  filled_.pop_front();
  Buffer& buffer = buffers_[request.index];
  buffer.is_with_driver = false;
  log("take " + std::to_string(buffer.frame));
  request.sequence = camera_.value("first_sequence", 0U) + buffer.frame;
  request.flags = buffer.is_damaged ? V4L2_BUF_FLAG_ERROR : 0;
  request.timestamp = {};
  if (camera_.value("has_clock", true)) {
    const int64_t time = due_time(buffer.frame);
    request.flags |= V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    request.timestamp = {time / kSecond, time % kSecond / 1000};
  }
  return query(request);
}

int Stream::export_buffer(v4l2_exportbuffer& request) const {
  if (request.type != type_ || request.index >= buffers_.size() ||
      request.plane >= buffers_[0].memories.size() ||
      (request.flags & ~(O_CLOEXEC | O_ACCMODE)) != 0) {
    return misuse("a bad EXPBUF");
  }
  log("export");
  request.fd = export_memory(buffers_[request.index].memories.at(request.plane),
                             (request.flags & O_ACCMODE) == O_RDWR);
  return 0;
}

int Stream::start(int rate) {
  if (buffers_.empty()) return misuse("STREAMON with no buffers");
  log("start " + std::to_string(rate));
  rate_ = rate;
  start_ns_ = monotonic_ns();
  return 0;
}

int Stream::stop() {
  log("stop");
  rate_ = 0;
  empty_.clear();
  filled_.clear();
  for (Buffer& buffer : buffers_) buffer.is_with_driver = false;
  return 0;
}

short Stream::ready_events() {
  run_sensor();
  if (!filled_.empty()) return POLLIN;
  return rate_ == 0 || is_unplugged_ ? POLLERR : 0;
}

int Stream::memory_at(off_t offset, size_t size) const {
  for (size_t index = 0; index < buffers_.size(); ++index) {
    const auto& memories = buffers_[index].memories;
    for (size_t memory = 0; memory < memories.size(); ++memory) {
      if (cookie(index, memory) == offset && size <= memories[memory]->size) {
        return memories[memory]->descriptor;
      }
    }
  }
  return misuse("a mapping of no buffer");
}

int64_t Stream::due_time(uint32_t frame) const { return start_ns_ + frame * kSecond / rate_; }

void Stream::run_sensor() {
  const Json mishaps = camera_.value("mishaps", Json::object());
  for (; rate_ != 0 && due_time(next_frame_) <= monotonic_ns(); ++next_frame_) {
    const std::string mishap = mishaps.value(std::to_string(next_frame_), "");
    is_unplugged_ = mishap == "unplug" && filled_.empty();
    if (mishap == "unplug" || mishap == "stall") return;
    if (empty_.empty() && camera_.value("waits_for_buffers", true)) return;
    if (empty_.empty() || mishap == "lose") continue;
    fill(buffers_[empty_.front()], mishap);
    filled_.push_back(empty_.front());
    empty_.pop_front();
  }
}

void Stream::fill(Buffer& buffer, const std::string& mishap) const {
  const Json& frames = (*mode_)["frames"];
  const size_t offset = camera_.value("data_offset", 0);
  for (size_t memory = 0; memory < buffer.memories.size(); ++memory) {
    const std::string bytes = read_file(frames[next_frame_ % frames.size()][memory]);
    buffer.memories[memory]->store(bytes, offset);
    buffer.used[memory] = offset + (mishap == "short" ? bytes.size() / 2 : bytes.size());
  }
  buffer.is_damaged = mishap == "flag";
  buffer.frame = next_frame_;
}

}  // namespace fake
