#include "modules/video/camera/capture_queue.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <thread>

#include "core/dma_buffer.h"

namespace framelane::video {
namespace {

/// One to fill, and one to go on to.
constexpr int kSpareBuffers = 2;

/// A `v4l2_buffer`, with the same view of its memories in both forms of the API.
class BufferRequest {
 public:
  BufferRequest(const V4l2Device& camera, uint32_t index)
      : buffer_{.index = index, .type = camera.type(), .memory = V4L2_MEMORY_MMAP} {
    if (!camera.is_multi_planar()) return;
    buffer_.m.planes = planes_.data();
    buffer_.length = VIDEO_MAX_PLANES;
  }
  BufferRequest(const BufferRequest&) = delete;
  BufferRequest& operator=(const BufferRequest&) = delete;

  v4l2_buffer* get() { return &buffer_; }
  const v4l2_buffer* operator->() const { return &buffer_; }

  v4l2_plane memory(size_t number) const {
    if (V4L2_TYPE_IS_MULTIPLANAR(buffer_.type)) return planes_[number];
    return {.bytesused = buffer_.bytesused,
            .length = buffer_.length,
            .m = {.mem_offset = buffer_.m.offset}};
  }

 private:
  std::array<v4l2_plane, VIDEO_MAX_PLANES> planes_{};
  v4l2_buffer buffer_;
};

std::optional<std::chrono::nanoseconds> steady_time_of(const BufferRequest& request) {
  if ((request->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) != V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC)
    return {};
  return std::chrono::seconds(request->timestamp.tv_sec) +
         std::chrono::microseconds(request->timestamp.tv_usec);
}

}  // namespace

class CaptureQueue::Buffers : public std::enable_shared_from_this<Buffers> {
 public:
  Buffers(V4l2Device camera, MemoryType memory) : camera_(std::move(camera)), memory_(memory) {}

  const V4l2Device& camera() const { return camera_; }

  void start(int count, int memories) {
    v4l2_requestbuffers request{
        .count = static_cast<uint32_t>(count), .type = camera_.type(), .memory = V4L2_MEMORY_MMAP};
    camera_.require(VIDIOC_REQBUFS, &request, "get buffers");
    if (request.count < 2) throw camera_.failure(ENOMEM, "get two buffers");
    slots_.resize(request.count);
    for (uint32_t index = 0; index < request.count; ++index) {
      BufferRequest buffer(camera_, index);
      camera_.require(VIDIOC_QUERYBUF, buffer.get(), "find a buffer");
      for (int number = 0; number < memories; ++number) {
        slots_[index].push_back(map(index, buffer.memory(number)));
      }
      camera_.require(VIDIOC_QBUF, BufferRequest(camera_, index).get(), "queue a buffer");
    }
    int type = camera_.type();
    camera_.require(VIDIOC_STREAMON, &type, "start streaming");
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    has_stopped_ = true;
    int type = camera_.type();
    camera_.ask(VIDIOC_STREAMOFF, &type);
  }

  std::optional<Capture> take() {
    const std::lock_guard lock(mutex_);
    if (queue_error_ != 0) throw camera_.failure(queue_error_, "queue a buffer");
    BufferRequest request(camera_, 0);
    const int error = camera_.ask(VIDIOC_DQBUF, request.get());
    if (error == EAGAIN) return {};
    if (error != 0) throw camera_.failure(error, "take a frame");
    return lend(request);
  }

  bool is_starving() const {
    const std::lock_guard lock(mutex_);
    const int count = static_cast<int>(slots_.size());
    return count - lent_ < std::min(kSpareBuffers, count - 1);
  }

 private:
  struct Memory {
    io::Descriptor exported;
    std::shared_ptr<uint8_t> mapping;
    size_t size = 0;
  };

  Memory map(uint32_t index, const v4l2_plane& plane) const {
    Memory memory;
    memory.size = plane.length;
    if (memory_ == MemoryType::DmaBuf) {
      memory.exported = export_buffer(index);
      memory.mapping = map_descriptor(memory.exported.get(), memory.size, PROT_READ);
    } else {
      // The API asks for both rights, though we only read.
      memory.mapping = map_descriptor(camera_.descriptor(), memory.size, PROT_READ | PROT_WRITE,
                                      plane.m.mem_offset);
    }
    if (!memory.mapping) throw camera_.failure(errno, "map a buffer");
    return memory;
  }

  io::Descriptor export_buffer(uint32_t index) const {
    v4l2_exportbuffer request{
        .type = camera_.type(), .index = index, .flags = O_RDONLY | O_CLOEXEC};
    const int error = camera_.ask(VIDIOC_EXPBUF, &request);
    if (error == ENOTTY || error == EINVAL) {
      throw Error("E683", camera_.path() + " cannot export its buffers as DMABUF",
                  "Use memory=host.");
    }
    if (error != 0) throw camera_.failure(error, "export a buffer");
    return io::Descriptor(request.fd);
  }

  Capture lend(const BufferRequest& request) {
    const std::vector<Memory>& slot = slots_.at(request->index);
    Capture capture{.sequence = request->sequence,
                    .is_damaged = (request->flags & V4L2_BUF_FLAG_ERROR) != 0,
                    .taken = steady_time_of(request)};
    for (size_t number = 0; number < slot.size(); ++number) {
      const v4l2_plane plane = request.memory(number);
      const std::span used(slot[number].mapping.get(),
                           std::min<size_t>(plane.bytesused, slot[number].size));
      capture.filled.push_back(used.subspan(std::min<size_t>(plane.data_offset, used.size())));
    }
    capture.buffer = std::make_shared<Buffer>(
        Buffer::Description{.memory = memory_,
                            .data = slot[0].mapping.get(),
                            .size = slot[0].size,
                            .descriptor = slot[0].exported.get(),
                            .scarce = true,
                            .read_only = true},
        [self = shared_from_this(), index = request->index] { self->give_back(index); });
    lent_ += 1;
    return capture;
  }

  void give_back(uint32_t index) {
    const std::lock_guard lock(mutex_);
    lent_ -= 1;
    if (has_stopped_ || queue_error_ != 0) return;
    queue_error_ = camera_.ask(VIDIOC_QBUF, BufferRequest(camera_, index).get());
  }

  const V4l2Device camera_;
  const MemoryType memory_;
  std::vector<std::vector<Memory>> slots_;
  mutable std::mutex mutex_;
  int lent_ = 0;
  int queue_error_ = 0;  ///< From a release, which cannot throw.
  bool has_stopped_ = false;
};

CaptureQueue::CaptureQueue(V4l2Device camera, const DeviceFormat& format, int buffer_count,
                           MemoryType memory)
    : buffers_(std::make_shared<Buffers>(std::move(camera), memory)) {
  buffers_->start(buffer_count, format.memories());
}

CaptureQueue::~CaptureQueue() { buffers_->stop(); }

std::optional<Capture> CaptureQueue::next(std::chrono::milliseconds timeout) {
  const int events = buffers_->camera().wait_for(POLLIN, timeout);
  // After POLLERR, only the attempt tells what is wrong.
  std::optional<Capture> capture = buffers_->take();
  if (!capture && (events & POLLERR) != 0) std::this_thread::sleep_for(timeout);
  return capture;
}

bool CaptureQueue::is_starving() const { return buffers_->is_starving(); }

}  // namespace framelane::video
