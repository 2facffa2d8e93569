#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "framelane/device.h"

namespace framelane::testing {

/// A device whose memory crashes any host code that touches it, and whose streams are threads
/// that dawdle at random.
class SimulatedDevice final : public Device {
 public:
  explicit SimulatedDevice(uint32_t seed);

  std::string name() const override { return "simulated"; }
  std::unique_ptr<DeviceStream> create_stream() override;
  std::unique_ptr<Replayer> create_replayer(bool graphs) override;
  MemoryPool& pool(MemoryType memory) override;
  std::unique_ptr<Step> create_chain_step(ImageChain chain,
                                          const Optimisations& optimisations) override;

  /// Queues `kernel` on one of this device's streams.
  static void launch(DeviceStream& stream, std::function<void()> kernel);
  static void launch(void* native_stream, std::function<void()> kernel);
  /// Where a kernel finds the bytes of a device or pinned address; null for any other.
  uint8_t* resolve(const uint8_t* address) const;

  /// Device memory runs out beyond this much.
  void limit_memory(size_t bytes) { memory_limit_ = bytes; }
  /// From now on no work is done, and every call fails.
  void lose() { lost_ = true; }

 private:
  class Stream;
  class Event;
  struct Slab {
    size_t size = 0;
    uint8_t* bytes = nullptr;
  };

  MemoryPool::Options pool_options(MemoryType memory);
  void throw_if_lost() const;

  std::atomic<uint32_t> next_seed_;
  std::atomic<size_t> memory_limit_ = SIZE_MAX;
  std::atomic<bool> lost_ = false;
  mutable std::mutex mutex_;
  std::map<const uint8_t*, Slab> slabs_;
  size_t device_bytes_ = 0;
  MemoryPool device_pool_;
  MemoryPool pinned_pool_;
};

}  // namespace framelane::testing
