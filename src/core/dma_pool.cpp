#include <fcntl.h>
#include <fmt/core.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <mutex>

#include "core/dma_buffer.h"
#include "core/error_text.h"
#include "framelane/diagnostic.h"

namespace framelane {
namespace {

constexpr const char* kHeapPath = "/dev/dma_heap/system";
constexpr const char* kUdmabufPath = "/dev/udmabuf";
/// More than a pipeline's queues hold, so that a steady stream allocates nothing.
constexpr size_t kMostIdleBlocks = 64;
constexpr size_t kMostIdleBytes = size_t{512} << 20;

/// A descriptor cannot be shared out as a slab is, so each buffer has a whole one.
struct Block {
  Block(int descriptor, size_t size) : descriptor(descriptor), size(size) {}
  ~Block() { close(descriptor); }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  const int descriptor;
  const size_t size;
  std::shared_ptr<uint8_t> mapping;
};

// These two return a descriptor, or -1 with errno set.

int allocate_from_heap(int heap, size_t size) {
  dma_heap_allocation_data request{.len = size, .fd_flags = O_RDWR | O_CLOEXEC};
  if (TEMP_FAILURE_RETRY(ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request)) != 0) return -1;
  return static_cast<int>(request.fd);
}

int allocate_from_udmabuf(int udmabuf, size_t size) {
  const int file = memfd_create("framelane", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (file < 0) return -1;
  const Block pages(file, size);
  // The driver takes only a file that cannot shrink.
  if (ftruncate(file, static_cast<off_t>(size)) != 0 ||
      fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
    return -1;
  }
  udmabuf_create request{
      .memfd = static_cast<uint32_t>(file), .flags = UDMABUF_FLAGS_CLOEXEC, .size = size};
  return static_cast<int>(TEMP_FAILURE_RETRY(ioctl(udmabuf, UDMABUF_CREATE, &request)));
}

class DmaPool : public std::enable_shared_from_this<DmaPool> {
 public:
  DmaPool() : device_(open(kHeapPath, O_RDONLY | O_CLOEXEC)) {
    if (device_ >= 0) return;
    const std::string heap_error = error_text(errno);
    allocate_ = allocate_from_udmabuf;
    device_ = open(kUdmabufPath, O_RDWR | O_CLOEXEC);
    if (device_ >= 0) return;
    throw FatalError("E688",
                     fmt::format("DMABUF memory needs {} ({}) or {} ({})", kHeapPath, heap_error,
                                 kUdmabufPath, error_text(errno)),
                     "Load the system_heap or udmabuf kernel module and allow access to its "
                     "device, or keep the frames in HOST memory.");
  }
  ~DmaPool() { close(device_); }
  DmaPool(const DmaPool&) = delete;
  DmaPool& operator=(const DmaPool&) = delete;

  std::shared_ptr<Buffer> allocate(size_t size) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t whole_pages = (std::max<size_t>(size, 1) + page - 1) / page * page;
    std::shared_ptr<Block> block = take_idle(whole_pages);
    if (!block) block = make_block(whole_pages);
    return std::make_shared<Buffer>(Buffer::Description{.memory = MemoryType::DmaBuf,
                                                        .data = block->mapping.get(),
                                                        .size = size,
                                                        .descriptor = block->descriptor},
                                    [pool = shared_from_this(), block] { pool->give_back(block); });
  }

 private:
  std::shared_ptr<Block> take_idle(size_t size) {
    const std::lock_guard lock(mutex_);
    const auto fit = std::ranges::find_if(idle_, [size](const auto& block) {
      return block->size >= size && block->size / 2 <= size;
    });
    if (fit == idle_.end()) return nullptr;
    std::shared_ptr<Block> block = std::move(*fit);
    idle_.erase(fit);
    idle_bytes_ -= block->size;
    return block;
  }

  std::shared_ptr<Block> make_block(size_t size) const {
    const int descriptor = allocate_(device_, size);
    if (descriptor < 0) throw exhausted(size);
    auto block = std::make_shared<Block>(descriptor, size);
    block->mapping = map_descriptor(descriptor, size, PROT_READ | PROT_WRITE);
    if (!block->mapping) throw exhausted(size);
    return block;
  }

  static Error exhausted(size_t size) {
    return {"E801",
            fmt::format("cannot get {} bytes of DMABUF memory: {}", size, error_text(errno)),
            "close other programs, or use smaller frames"};
  }

  void give_back(std::shared_ptr<Block> block) {
    const std::lock_guard lock(mutex_);
    idle_bytes_ += block->size;
    idle_.push_front(std::move(block));
    for (; idle_.size() > kMostIdleBlocks || idle_bytes_ > kMostIdleBytes; idle_.pop_back()) {
      idle_bytes_ -= idle_.back()->size;
    }
  }

  int device_;
  int (*allocate_)(int device, size_t size) = allocate_from_heap;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Block>> idle_;  ///< The last to come back is first.
  size_t idle_bytes_ = 0;
};

}  // namespace

Payload allocate_dma_payload(Format format) {
  static const auto pool = std::make_shared<DmaPool>();
  std::shared_ptr<Buffer> buffer = pool->allocate(packed_bytes(format));
  return Payload::wrap(std::move(format), std::move(buffer));
}

}  // namespace framelane
