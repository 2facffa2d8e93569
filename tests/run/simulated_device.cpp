#include "simulated_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <random>
#include <thread>

#include "framelane/image_chain.h"

namespace framelane::testing {
namespace {

constexpr size_t kSlab = size_t{256} << 10;

uint8_t* map(size_t size, int protection) {
  void* start = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return static_cast<uint8_t*>(start);
}

/// As with a graph, work of a shape that it has seen is queued by the first such work's functions.
class SimulatedReplayer final : public Replayer {
 public:
  explicit SimulatedReplayer(bool graphs) : graphs_(graphs) {}

  void run(std::span<const ReplayableWork> works, StepContext& context) override {
    const std::vector<ReplayableWork> recorded = record(works, context);
    for (size_t part = 0; part < works.size(); ++part) {
      const std::vector<uint8_t>& parameters = works[part].parameters;
      const Payload staged = context.allocate(
          TensorFormat{ElementType::U8, {std::ssize(parameters)}}, MemoryType::HostPinned);
      std::ranges::copy(parameters, staged.planes[0].data);
      const Payload uploaded = context.allocate(staged.format, MemoryType::CudaDevice);
      context.stream().copy({uploaded.planes[0], staged.planes[0], parameters.size()});
      recorded[part].enqueue(context.stream().native(), uploaded.planes[0].data);
    }
  }

 private:
  std::vector<ReplayableWork> record(std::span<const ReplayableWork> works, StepContext& context) {
    if (!graphs_) return {works.begin(), works.end()};
    std::vector<std::vector<uint64_t>> shapes;
    for (const ReplayableWork& work : works) shapes.push_back(work.shape);
    context.count(Counter::GraphLaunches, 1);
    const std::lock_guard lock(mutex_);
    return seen_.try_emplace(shapes, works.begin(), works.end()).first->second;
  }

  const bool graphs_;
  std::mutex mutex_;
  std::map<std::vector<std::vector<uint64_t>>, std::vector<ReplayableWork>> seen_;
};

}  // namespace

class SimulatedDevice::Event final : public Fence {
 public:
  Event(const SimulatedDevice& device, std::shared_future<void> reached)
      : device_(device), reached_(std::move(reached)) {}

  bool is_done() const override {
    return reached_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  void wait() const override {
    reached_.wait();
    device_.throw_if_lost();
  }
  const std::shared_future<void>& reached() const { return reached_; }

 private:
  const SimulatedDevice& device_;
  std::shared_future<void> reached_;
};

class SimulatedDevice::Stream final : public DeviceStream {
 public:
  Stream(SimulatedDevice& device, uint32_t seed)
      : device_(device), random_(seed), thread_([this] { serve(); }) {}
  ~Stream() override { enqueue(nullptr); }

  void copy(const CopyRegion& region) override {
    CopyRegion real = region;
    real.to.data = device_.resolve(region.to.data);
    real.from.data = device_.resolve(region.from.data);
    if (real.to.data == nullptr || real.from.data == nullptr) {
      throw FatalError("E802", "a copy was given pageable memory");
    }
    launch([real] {
      for (int y = 0; y < real.rows; ++y) {
        std::memcpy(real.to.row(y), real.from.row(y), real.row_bytes);
      }
    });
  }

  std::shared_ptr<const Fence> record() override {
    device_.throw_if_lost();
    auto reached = std::make_shared<std::promise<void>>();
    auto event = std::make_shared<Event>(device_, reached->get_future().share());
    enqueue([reached] { reached->set_value(); });
    return event;
  }

  void wait(const Fence& fence) override {
    device_.throw_if_lost();
    enqueue([reached = dynamic_cast<const Event&>(fence).reached()] { reached.wait(); });
  }

  void* native() override { return this; }

  void launch(std::function<void()> kernel) {
    device_.throw_if_lost();
    enqueue([this, kernel = std::move(kernel)] {
      if (random_() % 8 == 0)
        std::this_thread::sleep_for(std::chrono::microseconds(random_() % 300));
      if (!device_.lost_) kernel();
    });
  }

 private:
  /// Null ends the thread.
  void enqueue(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(work));
    wake_.notify_one();
  }

  void serve() {
    for (;;) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return !queue_.empty(); });
      const std::function<void()> work = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      if (!work) return;
      work();
    }
  }

  SimulatedDevice& device_;
  std::mt19937 random_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  std::jthread thread_;
};

SimulatedDevice::SimulatedDevice(uint32_t seed)
    : next_seed_(seed * 100),
      device_pool_(pool_options(MemoryType::CudaDevice)),
      pinned_pool_(pool_options(MemoryType::HostPinned)) {}

MemoryPool::Options SimulatedDevice::pool_options(MemoryType memory) {
  const bool hidden = memory == MemoryType::CudaDevice;
  const auto reserve = [this, hidden](size_t size) -> void* {
    const std::lock_guard lock(mutex_);
    if (hidden && device_bytes_ + size > memory_limit_) return nullptr;
    device_bytes_ += hidden ? size : 0;
    uint8_t* bytes = map(size, PROT_READ | PROT_WRITE);
    uint8_t* address = hidden ? map(size, PROT_NONE) : bytes;
    slabs_[address] = {size, bytes};
    return address;
  };
  const auto release = [this, hidden](void* address, size_t size) {
    const std::lock_guard lock(mutex_);
    device_bytes_ -= hidden ? size : 0;
    munmap(slabs_.extract(static_cast<uint8_t*>(address)).mapped().bytes, size);
    if (hidden) munmap(address, size);
  };
  return {.memory = memory, .first_slab = kSlab, .reserve = reserve, .release = release};
}

std::unique_ptr<DeviceStream> SimulatedDevice::create_stream() {
  throw_if_lost();
  return std::make_unique<Stream>(*this, next_seed_++);
}

std::unique_ptr<Replayer> SimulatedDevice::create_replayer(bool graphs) {
  return std::make_unique<SimulatedReplayer>(graphs);
}

MemoryPool& SimulatedDevice::pool(MemoryType memory) {
  return memory == MemoryType::CudaDevice ? device_pool_ : pinned_pool_;
}

std::unique_ptr<Step> SimulatedDevice::create_chain_step(ImageChain /*chain*/,
                                                         const Optimisations& /*optimisations*/) {
  throw Error("E103", "the simulated device runs no image operations");
}

void SimulatedDevice::launch(DeviceStream& stream, std::function<void()> kernel) {
  launch(stream.native(), std::move(kernel));
}

void SimulatedDevice::launch(void* native_stream, std::function<void()> kernel) {
  static_cast<Stream*>(native_stream)->launch(std::move(kernel));
}

uint8_t* SimulatedDevice::resolve(const uint8_t* address) const {
  const std::lock_guard lock(mutex_);
  const auto after = slabs_.upper_bound(address);
  if (after == slabs_.begin()) return nullptr;
  const auto& [start, slab] = *std::prev(after);
  return address < start + slab.size ? slab.bytes + (address - start) : nullptr;
}

void SimulatedDevice::throw_if_lost() const {
  if (lost_) throw FatalError("E802", "the simulated device was lost");
}

}  // namespace framelane::testing
