#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace framelane {

enum class MemoryType { Host = 1, HostPinned = 2, CudaDevice = 3, DmaBuf = 4 };

/// `HOST`, `HOST_PINNED`, `CUDA_DEVICE` or `DMABUF`.
std::string_view to_string(MemoryType memory);

inline bool is_host_readable(MemoryType memory) {
  return memory == MemoryType::Host || memory == MemoryType::HostPinned;
}

/// A point in a device's queue of work. Thread-safe.
class Fence {
 public:
  virtual ~Fence() = default;
  virtual bool is_done() const = 0;
  /// Blocks. Throws FatalError if the device failed.
  virtual void wait() const = 0;
};

/// A block of memory, from a pool or borrowed from elsewhere.
class Buffer {
 public:
  struct Description {
    MemoryType memory = MemoryType::Host;
    uint8_t* data = nullptr;  ///< For DMABUF, a mapping of `descriptor` or null.
    size_t size = 0;
    int descriptor = -1;  ///< DMABUF only.
    bool scarce = false;  ///< Its owner has few; a step that keeps frames copies this one.
    bool read_only = false;
  };

  /// `release` runs once, on any thread, when no frame and no device work uses the memory.
  Buffer(const Description& description, std::function<void()> release)
      : description_(description), release_(std::move(release)) {}
  ~Buffer() {
    if (release_) release_();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  MemoryType memory() const { return description_.memory; }
  uint8_t* data() const { return description_.data; }
  size_t size() const { return description_.size; }
  int descriptor() const { return description_.descriptor; }
  bool is_scarce() const { return description_.scarce; }
  bool is_read_only() const { return description_.read_only; }

  /// What must be done before the content is valid; null when it is valid already.
  const std::shared_ptr<const Fence>& ready() const { return ready_; }
  /// Only before the buffer is sent. The engine does this for buffers a step allocates.
  void set_ready(std::shared_ptr<const Fence> fence) { ready_ = std::move(fence); }

 private:
  Description description_;
  std::function<void()> release_;
  std::shared_ptr<const Fence> ready_;
};

/// Hands out buffers from large slabs, which it keeps for reuse. Freed neighbours merge, so frames
/// of mixed sizes share the same slabs. Thread-safe; buffers may outlive the pool.
class MemoryPool {
 public:
  /// Buffers are aligned to this, and this many bytes past their end may be read.
  static constexpr size_t kAlignment = 256;

  struct Options {
    MemoryType memory = MemoryType::Host;
    size_t first_slab = size_t{16} << 20;   ///< Each later slab doubles the pool...
    size_t largest_slab = size_t{1} << 30;  ///< ...up to this, unless one buffer needs more.
    std::function<void*(size_t)> reserve;   ///< Returns null when memory has run out.
    std::function<void(void*, size_t)> release;
  };

  struct Usage {
    uint64_t slabs_reserved = 0;  ///< How often the system or driver was asked for memory.
    size_t reserved_bytes = 0;
    size_t used_bytes = 0;
    size_t peak_used_bytes = 0;
  };

  explicit MemoryPool(Options options);

  /// The content is undefined. Throws Error when memory has run out.
  std::shared_ptr<Buffer> allocate(size_t size);
  Usage usage() const;

 private:
  class Slabs;
  std::shared_ptr<Slabs> slabs_;
};

/// The process's pool of pageable memory.
MemoryPool& host_pool();

}  // namespace framelane
