#include "modules/video/write/descriptor_io.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "modules/video/av/library.h"

namespace framelane::video {
namespace {

constexpr int kBufferBytes = 256 << 10;
constexpr int kPollMilliseconds = 100;
/// A reader that is only slow still gets the end of the video.
constexpr int kLeastPolls = 20;

/// Standard output may be a file that already holds something else.
bool is_fresh_file(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
         (fcntl(descriptor, F_GETFL) & O_APPEND) == 0;
}

}  // namespace

DescriptorIo::DescriptorIo(int descriptor, std::function<bool()> should_give_up)
    : descriptor_(descriptor),
      is_seekable_(is_fresh_file(descriptor)),
      should_give_up_(std::move(should_give_up)) {
  // The bytes are const from FFmpeg 7 on.
  const auto on_write = [](void* self, auto* bytes, int size) -> int {
    return static_cast<DescriptorIo*>(self)->write({bytes, static_cast<size_t>(size)});
  };
  const auto on_seek = [](void* self, int64_t offset, int whence) -> int64_t {
    if (whence == AVSEEK_SIZE) return AVERROR(ENOSYS);
    const off_t position = lseek(static_cast<DescriptorIo*>(self)->descriptor_, offset, whence);
    return position >= 0 ? position : AVERROR(errno);
  };
  auto* buffer = static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes)));
  context_ = avio_alloc_context(buffer, kBufferBytes, 1, this, nullptr, on_write,
                                is_seekable_ ? +on_seek : nullptr);
  if (context_ == nullptr) av_free(buffer);
  allocated(context_);
}

DescriptorIo::~DescriptorIo() {
  av_free(context_->buffer);
  avio_context_free(&context_);
}

void DescriptorIo::flush() {
  avio_flush(context_);
  if (error_ == 0) flushed_size_ = avio_tell(context_);
}

int DescriptorIo::write(std::span<const uint8_t> bytes) {
  for (std::span rest = bytes; !rest.empty();) {
    if (error_ != 0) return AVERROR(error_);
    if (!is_seekable_ && !wait_for_room()) return fail(ECANCELED);
    // A pipe that has room takes this much without blocking.
    const size_t size = is_seekable_ ? rest.size() : std::min<size_t>(rest.size(), PIPE_BUF);
    const ssize_t count = ::write(descriptor_, rest.data(), size);
    if (count < 0 && errno != EINTR && errno != EAGAIN) return fail(errno);
    if (count > 0) rest = rest.subspan(count);
  }
  return static_cast<int>(bytes.size());
}

bool DescriptorIo::wait_for_room() {
  pollfd wanted{.fd = descriptor_, .events = POLLOUT};
  for (int64_t polls = 1; poll(&wanted, 1, kPollMilliseconds) <= 0; ++polls) {
    if (polls >= kLeastPolls && should_give_up_ && should_give_up_()) return false;
  }
  return true;
}

int DescriptorIo::fail(int error) {
  error_ = error;
  if (is_seekable_) std::ignore = ftruncate(descriptor_, flushed_size_);
  return AVERROR(error);
}

}  // namespace framelane::video
