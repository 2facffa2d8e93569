#pragma once

#include <nvjpeg.h>

#include <string_view>

namespace framelane::nvjpeg {

/// The process's one nvJPEG handle. Its memory comes from the device's pools, and goes back to
/// them in stream order.
struct Library {
  nvjpegHandle_t handle = nullptr;
  nvjpegDevAllocatorV2_t device_allocator{};
  nvjpegPinnedAllocatorV2_t pinned_allocator{};
  int engine_count = 0;  ///< Hardware JPEG decoders. Most cards have none.

  /// Starts nvJPEG on first use. Throws Error.
  static Library& get();
};

/// Throws Error, naming `action`, unless `status` is success.
void check(nvjpegStatus_t status, std::string_view action);

template <class Handle, nvjpegStatus_t (*kDestroy)(Handle)>
class Owned {
 public:
  Owned() = default;
  ~Owned() {
    if (handle_ != nullptr) kDestroy(handle_);
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  Handle get() const { return handle_; }
  /// For the function that creates it.
  Handle* out() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using DecoderState = Owned<nvjpegJpegState_t, nvjpegJpegStateDestroy>;
using ParsedJpeg = Owned<nvjpegJpegStream_t, nvjpegJpegStreamDestroy>;

}  // namespace framelane::nvjpeg
