#include "modules/video/read/byte_source.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "framelane/diagnostic.h"
#include "modules/video/av/library.h"

namespace framelane::video {
namespace {

constexpr int kBufferBytes = 64 << 10;
constexpr int kHeadBytes = 16 << 10;
constexpr int kStopCheckMilliseconds = 50;
constexpr uint32_t kEbmlHeader = 0x1A45DFA3;
constexpr uint32_t kEbmlSegment = 0x18538067;

/// Without O_NONBLOCK, opening a pipe would wait for its writer.
int open_to_read(const std::string& path) {
  const int descriptor = path == "-"
                             ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                             : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor >= 0) return descriptor;
  const int status = AVERROR(errno);
  forget_complaint();
  throw Error("E650", "cannot open the file: " + explain(status),
              "Check that it is there and that you may read it.");
}

/// Where the element `id` at `start` ends; zero if it is not there, or leaves its length open.
uint64_t end_of_element(std::span<const uint8_t> bytes, uint64_t start, uint32_t id) {
  if (start + 12 > bytes.size() || AV_RB32(&bytes[start]) != id) return 0;
  const int width = std::countl_zero(bytes[start + 4]) + 1;
  if (width > 8) return 0;
  const uint64_t all_ones = (uint64_t{1} << (7 * width)) - 1;
  const uint64_t length = (AV_RB64(&bytes[start + 4]) >> (64 - 8 * width)) & all_ones;
  return length == all_ones ? 0 : start + 4 + width + length;
}

}  // namespace

ByteSource::ByteSource(const std::string& path, std::function<bool()> should_give_up)
    : should_give_up_(std::move(should_give_up)), descriptor_(open_to_read(path)) {
  struct stat status {};
  is_pipe_ = fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode);
  const auto reader = [](void* self, uint8_t* bytes, int count) {
    return static_cast<ByteSource*>(self)->read(bytes, count);
  };
  const auto seeker = [](void* self, int64_t offset, int whence) {
    return static_cast<ByteSource*>(self)->seek(offset, whence);
  };
  auto* buffer = static_cast<uint8_t*>(allocated(av_malloc(kBufferBytes)));
  context_ = allocated(avio_alloc_context(buffer, kBufferBytes, 0, this, reader, nullptr,
                                          is_pipe_ ? nullptr : +seeker));
}

ByteSource::~ByteSource() {
  av_free(context_->buffer);
  avio_context_free(&context_);
  close(descriptor_);
}

int64_t ByteSource::promised_size() const {
  std::array<uint8_t, 128> head{};
  std::copy_n(head_.begin(), std::min(head_.size(), head.size()), head.begin());
  if (AV_RL32(head.data()) == MKTAG('R', 'I', 'F', 'F')) {
    const uint32_t length = AV_RL32(&head[4]);
    return length == UINT32_MAX ? 0 : length;
  }
  const uint64_t header_end = end_of_element(head, 0, kEbmlHeader);
  return static_cast<int64_t>(end_of_element(head, header_end, kEbmlSegment));
}

bool ByteSource::is_fragmented_mp4() const {
  return head_.find("ftyp") == 4 && head_.find("mvex") != std::string::npos;
}

bool ByteSource::has_ended_within_box() const {
  return has_met_end_ && head_.find("ftyp") == 4 && boxes_.is_within_box();
}

int64_t ByteSource::size() const {
  if (is_pipe_) return has_met_end_ ? position_ : -1;
  struct stat status {};
  return fstat(descriptor_, &status) == 0 ? status.st_size : -1;
}

int ByteSource::read(uint8_t* bytes, int count) {
  while (true) {
    if (should_give_up_ && should_give_up_()) return AVERROR_EXIT;
    pollfd wanted{.fd = descriptor_, .events = POLLIN};
    if (is_pipe_ && poll(&wanted, 1, kStopCheckMilliseconds) <= 0) continue;
    const ssize_t got =
        is_pipe_ ? ::read(descriptor_, bytes, count) : pread(descriptor_, bytes, count, position_);
    has_met_end_ = got == 0;
    if (got == 0) return AVERROR_EOF;
    if (got > 0) {
      if (position_ == std::ssize(head_) && position_ < kHeadBytes) {
        head_.append(bytes, bytes + got);
      }
      if (is_pipe_) boxes_.take({bytes, bytes + got});
      position_ += got;
      return static_cast<int>(got);
    }
    if (errno != EINTR && errno != EAGAIN) return AVERROR(errno);
  }
}

int64_t ByteSource::seek(int64_t offset, int whence) {
  if (whence == SEEK_SET && offset >= 0) return position_ = offset;
  return whence == AVSEEK_SIZE ? size() : AVERROR(EINVAL);
}

}  // namespace framelane::video
