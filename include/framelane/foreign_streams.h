// Sharing device memory with a library that queues work on streams of its own, as PyTorch does.
#pragma once

#include <cstdint>
#include <memory>

#include "framelane/frame.h"

namespace framelane {

/// From Device::foreign_streams(). A stream is the value of a `cudaStream_t`. Thread-safe, and
/// independent of the calling thread's current device. Failures throw FatalError.
class ForeignStreams {
 public:
  /// CUDA's legacy default stream.
  static constexpr uintptr_t kDefaultStream = 1;
  /// For a borrower that does not say, and has waited for the content by itself.
  static constexpr uintptr_t kUnknownStream = UINTPTR_MAX;

  virtual ~ForeignStreams() = default;

  /// Makes `stream` wait until `buffer` is ready. The buffer is kept until the result has been
  /// dropped and the work queued on `stream` by then is done. Blocks only while more than 1 GiB is
  /// waiting for that.
  virtual std::shared_ptr<const void> lend(std::shared_ptr<Buffer> buffer, uintptr_t stream) = 0;

  /// To take memory in, have its owner make this stream wait for the content...
  virtual uintptr_t inbound_stream() = 0;
  /// ...and then give its Buffer this as the fence that makes it ready.
  virtual std::shared_ptr<const Fence> record_inbound() = 0;

  /// A finished copy of device content, in HOST or CUDA_DEVICE memory. Blocks.
  virtual Payload copy(const Payload& from, MemoryType memory) = 0;
};

}  // namespace framelane
