#include <fmt/core.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <cerrno>

#include "core/dma_buffer.h"
#include "core/error_text.h"
#include "framelane/diagnostic.h"

namespace framelane {
namespace {

Error inaccessible(const Buffer& buffer, const std::string& why) {
  return {"E689", fmt::format("the DMABUF with descriptor {} {}", buffer.descriptor(), why),
          "Check the module that made the frame, or have it send HOST frames."};
}

}  // namespace

std::shared_ptr<uint8_t> map_descriptor(int descriptor, size_t size, int protection,
                                        int64_t offset) {
  // The descriptor's pages are laid over blank ones, of which a margin remains.
  const size_t reserved = size + MemoryPool::kAlignment;
  void* start = mmap(nullptr, reserved, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  std::shared_ptr<uint8_t> mapping(static_cast<uint8_t*>(start),
                                   [reserved](uint8_t* data) { munmap(data, reserved); });
  if (mmap(start, size, protection, MAP_SHARED | MAP_FIXED, descriptor, offset) == MAP_FAILED) {
    return nullptr;
  }
  return mapping;
}

CpuAccess::CpuAccess(Payload payload, Mode mode) : payload_(std::move(payload)), mode_(mode) {
  if (payload_.memory() != MemoryType::DmaBuf) return;
  if (payload_.buffer->data() == nullptr) map();
  if (!synchronise(DMA_BUF_SYNC_START)) {
    throw inaccessible(*payload_.buffer, "cannot be synchronised: " + error_text(errno));
  }
}

CpuAccess::~CpuAccess() {
  if (payload_.memory() == MemoryType::DmaBuf) synchronise(DMA_BUF_SYNC_END);
}

void CpuAccess::map() {
  const Buffer& buffer = *payload_.buffer;
  mapping_ = map_descriptor(buffer.descriptor(), buffer.size(),
                            mode_ == Mode::Read ? PROT_READ : PROT_READ | PROT_WRITE);
  if (!mapping_) {
    throw inaccessible(buffer, "cannot be mapped: " + error_text(errno));
  }
  const auto* image = std::get_if<ImageFormat>(&payload_.format);
  size_t used = 0;
  for (int index = 0; index < (image != nullptr ? info(image->pixels).plane_count : 1); ++index) {
    Plane& plane = payload_.planes[index];
    const size_t size = image != nullptr ? plane.stride * image->plane_height(index)
                                         : packed_bytes(payload_.format);
    if (size > buffer.size() - used) {
      throw inaccessible(buffer, fmt::format("has {} bytes, too few for its frame", buffer.size()));
    }
    plane.data = mapping_.get() + used;
    used += size;
  }
}

bool CpuAccess::synchronise(uint64_t edge) const {
  dma_buf_sync request{edge | (mode_ == Mode::Read ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_WRITE)};
  while (ioctl(payload_.buffer->descriptor(), DMA_BUF_IOCTL_SYNC, &request) != 0) {
    if (errno != EINTR && errno != EAGAIN) return false;
  }
  return true;
}

}  // namespace framelane
