#include "modules/image/codecs/output_buffer.h"

#include <algorithm>

namespace framelane::codecs {
namespace {

constexpr size_t kRoomForHeaders = 4096;

}  // namespace

OutputBuffer::OutputBuffer(StepContext& context, size_t expected_size)
    : context_(context),
      capacity_(expected_size + kRoomForHeaders),
      storage_(context.allocate(EncodedFormat{.size = capacity_}, MemoryType::Host)) {}

void OutputBuffer::write_at(size_t offset, Bytes bytes) noexcept {
  if (!reserve(offset + bytes.size())) return;
  uint8_t* data = storage_.planes[0].data;
  if (offset > size_) std::fill(data + size_, data + offset, 0);
  std::ranges::copy(bytes, data + offset);
  size_ = std::max(size_, offset + bytes.size());
}

std::span<uint8_t> OutputBuffer::spare() noexcept {
  if (!reserve(size_ + 1)) size_ = 0;
  return {storage_.planes[0].data + size_, capacity_ - size_};
}

Payload OutputBuffer::finish(std::string codec) {
  if (failure_) std::rethrow_exception(failure_);
  storage_.format = EncodedFormat{std::move(codec), size_};
  return std::move(storage_);
}

bool OutputBuffer::reserve(size_t capacity) noexcept {
  if (capacity <= capacity_) return true;
  if (failure_) return false;
  capacity = std::max(capacity, 2 * capacity_);
  try {
    Payload larger = context_.allocate(EncodedFormat{.size = capacity}, MemoryType::Host);
    std::ranges::copy(content(), larger.planes[0].data);
    storage_ = std::move(larger);
    capacity_ = capacity;
  } catch (...) {
    failure_ = std::current_exception();
  }
  return !failure_;
}

}  // namespace framelane::codecs
