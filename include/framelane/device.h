#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/frame.h"

namespace framelane {

class ForeignStreams;
class ImageChain;
class Step;
class StepContext;
struct Optimisations;

enum class DeviceKind { Cpu, Cuda };

inline std::string_view to_string(DeviceKind device) {
  return device == DeviceKind::Cpu ? "cpu" : "cuda";
}

/// Rows of bytes, to be copied between memories.
struct CopyRegion {
  Plane to;
  Plane from;
  size_t row_bytes = 0;
  int rows = 1;
};

/// An ordered queue of device work. No call blocks. Thread-safe. Failures throw FatalError.
class DeviceStream {
 public:
  virtual ~DeviceStream() = default;
  /// Host memory must be pinned, and both sides must live until the copy is done.
  virtual void copy(const CopyRegion& region) = 0;
  /// A fence behind all work queued so far.
  virtual std::shared_ptr<const Fence> record() = 0;
  /// Later work starts only after `fence`, which came from this device.
  virtual void wait(const Fence& fence) = 0;
  /// The `cudaStream_t`.
  virtual void* native() = 0;
};

/// Device work in a form that can be captured once, and replayed as a graph.
struct ReplayableWork {
  /// All that changes from call to call: addresses, counts, live values. They are uploaded for each
  /// run, aligned to 16 bytes, and the kernels may write to that copy.
  std::vector<uint8_t> parameters;
  /// All else that `enqueue` depends on, such as kernels and grid sizes. Keep to a few values.
  std::vector<uint64_t> shape;
  /// Queues the work on a `cudaStream_t`, with no allocation and no waiting. It may be called after
  /// the step's call has returned, so it owns what it uses; in a replay it is not called at all.
  std::function<void(void* stream, uint8_t* parameters)> enqueue;
};

/// Runs one caller's ReplayableWork, and keeps the graphs of it. Thread-safe.
class Replayer {
 public:
  virtual ~Replayer() = default;
  /// Queues all of `work`, in order, on the context's stream.
  virtual void run(std::span<const ReplayableWork> work, StepContext& context) = 0;
};

/// An accelerator with its own memory. Thread-safe.
class Device {
 public:
  virtual ~Device() = default;
  virtual std::string name() const = 0;
  virtual std::unique_ptr<DeviceStream> create_stream() = 0;
  /// Without `graphs`, it queues the work anew each time.
  virtual std::unique_ptr<Replayer> create_replayer(bool graphs) = 0;
  /// For MemoryType::CudaDevice or MemoryType::HostPinned.
  virtual MemoryPool& pool(MemoryType memory) = 0;
  /// A step that runs `chain` on frames in this device's memory.
  virtual std::unique_ptr<Step> create_chain_step(ImageChain chain,
                                                  const Optimisations& optimisations) = 0;
  /// Null if the device cannot share its memory with other libraries.
  virtual ForeignStreams* foreign_streams() { return nullptr; }
};

/// Whether an NVIDIA driver and Framelane's CUDA library are installed. Does not start CUDA.
bool cuda_may_be_available();
/// The process's CUDA device, started on first use. Throws Error that says why there is none.
Device& open_cuda_device();

}  // namespace framelane
