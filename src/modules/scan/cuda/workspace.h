#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "framelane/step.h"
#include "modules/scan/cuda/kernels.h"

namespace framelane::scan::device {

/// One sheet's memory and queue on a device. No buffer returns to its pool while work on it is
/// queued, even if this object dies first. StepContext::allocate would keep every one until the
/// sheet is done; here those that were dropped return at each wait.
class Workspace {
 public:
  explicit Workspace(Launcher launcher) : launcher_(std::move(launcher)) {}

  /// Each call but the first must be from a continuation, when all earlier work is done.
  void attach(StepContext& context);

  void launch(const Kernel& kernel);
  /// Makes whoever reads `image` next wait for the work queued so far.
  void mark_ready(const Payload& image);

  Payload create(const ImageFormat& format);

  /// Undefined device memory, for the work that is queued in this call.
  template <class T>
  T* scratch(size_t count) {
    return reinterpret_cast<T*>(borrow(MemoryType::CudaDevice, count * sizeof(T)));
  }

  /// Takes `arrays` to scratch memory in one copy, and returns their addresses there. Their bytes
  /// are added to the total named `counter`.
  template <class... Arrays>
  auto upload(std::string_view counter, const Arrays&... arrays) {
    const size_t size = (padded(std::span(arrays).size_bytes()) + ...);
    uint8_t* staging = borrow(MemoryType::HostPinned, size);
    auto* start = scratch<uint8_t>(size);
    size_t offset = 0;
    const auto place = [&]<class T>(std::span<const T> array) {
      std::memcpy(staging + offset, array.data(), array.size_bytes());
      T* address = reinterpret_cast<T*>(start + offset);
      offset += padded(array.size_bytes());
      return address;
    };
    std::tuple addresses{place(std::span(arrays))...};
    copy(counter, start, staging, size);
    return addresses;
  }

  /// Host memory that lives as long as this object, and is filled once the queued work is done.
  template <class T>
  std::span<T> download(std::string_view counter, const T* from, size_t count) {
    uint8_t* result = borrow(MemoryType::HostPinned, count * sizeof(T));
    results_.push_back(in_use_->back());
    copy(counter, result, from, count * sizeof(T));
    return {reinterpret_cast<T*>(result), count};
  }

 private:
  using Buffers = std::vector<std::shared_ptr<Buffer>>;

  static size_t padded(size_t size) { return (size + 15) / 16 * 16; }
  uint8_t* borrow(MemoryType memory, size_t size);
  void copy(std::string_view counter, void* to, const void* from, size_t size);

  Launcher launcher_;
  StepContext* context_ = nullptr;
  /// Shared with the engine, which lets go of it once the call's last work is done.
  std::shared_ptr<Buffers> in_use_ = std::make_shared<Buffers>();
  Buffers results_;
};

}  // namespace framelane::scan::device
