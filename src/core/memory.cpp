#include "framelane/memory.h"

#include <fmt/core.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "framelane/diagnostic.h"

namespace framelane {
namespace {

constexpr size_t kLargestBuffer = size_t{1} << 40;
constexpr size_t kLargestSpare = size_t{64} << 10;
constexpr size_t kMostSpareBytes = size_t{8} << 20;

size_t aligned(size_t size) {
  return (size + MemoryPool::kAlignment - 1) & ~(MemoryPool::kAlignment - 1);
}

}  // namespace

/// Best fit over the free runs of all slabs. Small pieces come and go too often to be merged each
/// time, so some are kept as spares, by size, until the room is needed or the pool is idle.
class MemoryPool::Slabs {
 public:
  explicit Slabs(Options options) : options_(std::move(options)) {}
  ~Slabs() { release_idle_slabs(); }
  Slabs(const Slabs&) = delete;
  Slabs& operator=(const Slabs&) = delete;

  MemoryType memory() const { return options_.memory; }

  uint8_t* take(size_t size) {
    const std::lock_guard lock(mutex_);
    uint8_t* start = take_spare(size);
    if (start == nullptr) start = take_best_fit(size);
    usage_.used_bytes += size;
    usage_.peak_used_bytes = std::max(usage_.peak_used_bytes, usage_.used_bytes);
    if (memory() == MemoryType::Host) ASAN_UNPOISON_MEMORY_REGION(start, size + kAlignment);
    return start;
  }

  void give_back(uint8_t* start, size_t size) {
    const std::lock_guard lock(mutex_);
    usage_.used_bytes -= size;
    if (memory() == MemoryType::Host && size > kAlignment) {
      ASAN_POISON_MEMORY_REGION(start + kAlignment, size - kAlignment);
    }
    if (size <= kLargestSpare && spare_bytes_ + size <= kMostSpareBytes) {
      spares_of(size).push_back(start);
      spare_bytes_ += size;
    } else {
      merge(start, size);
    }
    if (usage_.used_bytes == 0) merge_spares();
  }

  Usage usage() const {
    const std::lock_guard lock(mutex_);
    return usage_;
  }

  [[noreturn]] void fail(size_t size) const {
    throw Error("E801",
                fmt::format("out of {} memory: {} MiB more are needed", to_string(memory()),
                            (size >> 20) + 1),
                "close other programs, lower --threads and --streams, or add --disable batching");
  }

 private:
  std::vector<uint8_t*>& spares_of(size_t size) { return spares_[size / kAlignment - 1]; }

  uint8_t* take_spare(size_t size) {
    if (size > kLargestSpare || spares_of(size).empty()) return nullptr;
    uint8_t* start = spares_of(size).back();
    spares_of(size).pop_back();
    spare_bytes_ -= size;
    return start;
  }

  uint8_t* take_best_fit(size_t size) {
    const auto best_fit = [&] { return free_by_size_.lower_bound({size, nullptr}); };
    if (best_fit() == free_by_size_.end()) merge_spares();
    if (best_fit() == free_by_size_.end()) grow(size);
    const auto [run_size, start] = *best_fit();
    remove_free(start);
    if (run_size > size) add_free(start + size, run_size - size);
    return start;
  }

  void merge_spares() {
    for (size_t size = kAlignment; spare_bytes_ > 0; size += kAlignment) {
      while (uint8_t* start = take_spare(size)) merge(start, size);
    }
  }

  void merge(uint8_t* start, size_t size) {
    // Slabs end in a margin that is never free, so runs of two slabs never touch.
    if (free_by_start_.contains(start + size)) size += remove_free(start + size);
    const auto after = free_by_start_.lower_bound(start);
    if (after != free_by_start_.begin()) {
      const auto [before, before_size] = *std::prev(after);
      if (before + before_size == start) {
        size += remove_free(before);
        start = before;
      }
    }
    add_free(start, size);
  }

  void grow(size_t needed) {
    const size_t usual =
        std::clamp(usage_.reserved_bytes, options_.first_slab, options_.largest_slab);
    if (add_slab(std::max(needed + kAlignment, usual))) return;
    release_idle_slabs();
    if (!add_slab(needed + kAlignment)) fail(needed);
  }

  bool add_slab(size_t size) {
    auto* start = static_cast<uint8_t*>(options_.reserve(size));
    if (start == nullptr) return false;
    slabs_[start] = size;
    usage_.slabs_reserved += 1;
    usage_.reserved_bytes += size;
    add_free(start, size - kAlignment);
    return true;
  }

  void release_idle_slabs() {
    std::erase_if(slabs_, [this](const auto& slab) {
      const auto [start, size] = slab;
      const auto run = free_by_start_.find(start);
      if (run == free_by_start_.end() || run->second != size - kAlignment) return false;
      remove_free(start);
      if (memory() == MemoryType::Host) ASAN_UNPOISON_MEMORY_REGION(start, size);
      options_.release(start, size);
      usage_.reserved_bytes -= size;
      return true;
    });
  }

  void add_free(uint8_t* start, size_t size) {
    free_by_start_[start] = size;
    free_by_size_.insert({size, start});
  }

  size_t remove_free(uint8_t* start) {
    const size_t size = free_by_start_.extract(start).mapped();
    free_by_size_.erase({size, start});
    return size;
  }

  const Options options_;
  mutable std::mutex mutex_;
  std::map<uint8_t*, size_t> slabs_;
  std::map<uint8_t*, size_t> free_by_start_;
  std::set<std::pair<size_t, uint8_t*>> free_by_size_;
  std::array<std::vector<uint8_t*>, kLargestSpare / kAlignment> spares_;
  size_t spare_bytes_ = 0;
  Usage usage_;
};

MemoryPool::MemoryPool(Options options) : slabs_(std::make_shared<Slabs>(std::move(options))) {}

std::shared_ptr<Buffer> MemoryPool::allocate(size_t size) {
  if (size > kLargestBuffer) slabs_->fail(size);
  // One heap block, since a callback this small is stored in place.
  struct Piece {
    Piece(const std::shared_ptr<Slabs>& owner, size_t size)
        : slabs(owner),
          taken(aligned(std::max<size_t>(size, 1))),
          start(slabs->take(taken)),
          buffer({.memory = slabs->memory(), .data = start, .size = size},
                 [this] { slabs->give_back(start, taken); }) {}

    const std::shared_ptr<Slabs> slabs;
    const size_t taken;
    uint8_t* const start;
    Buffer buffer;
  };
  auto piece = std::make_shared<Piece>(slabs_, size);
  Buffer* buffer = &piece->buffer;
  return {std::move(piece), buffer};
}

MemoryPool::Usage MemoryPool::usage() const { return slabs_->usage(); }

MemoryPool& host_pool() {
  static MemoryPool pool({
      .memory = MemoryType::Host,
      .first_slab = size_t{256} << 20,  // Costs nothing until it is touched.
      .reserve = [](size_t size) -> void* {
        void* start =
            mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) return nullptr;
        // First touches of small pages would be a third of a one-page job. It is only advice.
        madvise(start, size, MADV_HUGEPAGE);
        return start;
      },
      .release = [](void* start, size_t size) { munmap(start, size); },
  });
  return pool;
}

std::string_view to_string(MemoryType memory) {
  constexpr std::string_view kNames[] = {"HOST", "HOST_PINNED", "CUDA_DEVICE", "DMABUF"};
  return kNames[static_cast<size_t>(memory) - 1];
}

}  // namespace framelane
