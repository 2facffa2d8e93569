// A DMABUF, and the two drivers that make them.

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "fake_file.h"

namespace fake {
namespace {

/// Its mappings fault unless DMA_BUF_IOCTL_SYNC has announced that kind of access.
class DmaBuf final : public File {
 public:
  DmaBuf(std::shared_ptr<Memory> memory, bool is_writable)
      : memory_(std::move(memory)), is_writable_(is_writable) {}
  ~DmaBuf() override {
    if (readers_ + writers_ != 0) misuse("an access was never ended");
  }

  int ioctl(uint32_t request, void* argument) override {
    if (request != DMA_BUF_IOCTL_SYNC) return -ENOTTY;
    const uint64_t flags = static_cast<dma_buf_sync*>(argument)->flags;
    if ((flags & ~DMA_BUF_SYNC_VALID_FLAGS_MASK) != 0 || (flags & DMA_BUF_SYNC_RW) == 0) {
      return misuse("bad flags for DMA_BUF_IOCTL_SYNC");
    }
    int& users = (flags & DMA_BUF_SYNC_WRITE) != 0 ? writers_ : readers_;
    const bool ends = (flags & DMA_BUF_SYNC_END) != 0;
    if (ends && users == 0) return misuse("an access ended that had not begun");
    users += ends ? -1 : 1;
    protect();
    return 0;
  }

  int memory_at(off_t offset, size_t size, int protection) override {
    if (offset != 0 || size > memory_->size) return -EINVAL;
    return (protection & PROT_WRITE) != 0 && !is_writable_ ? -EACCES : memory_->descriptor;
  }

  void on_mapped(void* start, size_t size) override {
    mappings_[start] = size;
    protect();
  }

  void on_unmapped(void* start) override { mappings_.erase(start); }

 private:
  void protect() const {
    const int allowed = writers_ > 0   ? PROT_READ | PROT_WRITE
                        : readers_ > 0 ? PROT_READ
                                       : PROT_NONE;
    for (const auto& [start, size] : mappings_) mprotect(start, size, allowed);
  }

  const std::shared_ptr<Memory> memory_;
  const bool is_writable_;
  std::map<void*, size_t> mappings_;
  int readers_ = 0;
  int writers_ = 0;
};

class Heap final : public File {
 public:
  int ioctl(uint32_t request, void* argument) override {
    if (request != DMA_HEAP_IOCTL_ALLOC) return -ENOTTY;
    auto& allocation = *static_cast<dma_heap_allocation_data*>(argument);
    if (allocation.len == 0 || allocation.fd != 0 || allocation.heap_flags != 0 ||
        (allocation.fd_flags & ~DMA_HEAP_VALID_FD_FLAGS) != 0) {
      return misuse("a bad allocation");
    }
    log("allocate heap");
    allocation.fd = export_memory(std::make_shared<Memory>(allocation.len),
                                  (allocation.fd_flags & O_ACCMODE) == O_RDWR);
    return 0;
  }
};

class Udmabuf final : public File {
 public:
  int ioctl(uint32_t request, void* argument) override {
    if (request != UDMABUF_CREATE) return -ENOTTY;
    const auto& wanted = *static_cast<udmabuf_create*>(argument);
    const int file = static_cast<int>(wanted.memfd);
    const int seals = fcntl(file, F_GET_SEALS);
    if (seals < 0 || (seals & (F_SEAL_SHRINK | F_SEAL_WRITE)) != F_SEAL_SHRINK) {
      return misuse("a file with the wrong seals");
    }
    if (wanted.offset != 0 || wanted.size % getpagesize() != 0 ||
        static_cast<off_t>(wanted.size) > lseek(file, 0, SEEK_END)) {
      return misuse("not whole pages of the file");
    }
    log("allocate udmabuf");
    return export_memory(std::make_shared<Memory>(wanted.size, file), true);
  }
};

}  // namespace

int export_memory(std::shared_ptr<Memory> memory, bool is_writable) {
  auto buffer = std::make_shared<DmaBuf>(std::move(memory), is_writable);
  buffer->is_interrupted = true;
  return install(std::move(buffer));
}

std::shared_ptr<File> open_heap() { return std::make_shared<Heap>(); }

std::shared_ptr<File> open_udmabuf() { return std::make_shared<Udmabuf>(); }

}  // namespace fake
