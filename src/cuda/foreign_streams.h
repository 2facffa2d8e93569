#pragma once

#include <memory>

#include "framelane/device.h"
#include "framelane/foreign_streams.h"

namespace framelane::cuda {

/// Makes Framelane's GPU the calling thread's, and then gives it back the one that it had.
class OnOwnDevice {
 public:
  OnOwnDevice();
  ~OnOwnDevice();
  OnOwnDevice(const OnOwnDevice&) = delete;
  OnOwnDevice& operator=(const OnOwnDevice&) = delete;

 private:
  int previous_ = 0;
};

/// The result has a thread that never ends, so it must never be destroyed.
std::unique_ptr<ForeignStreams> make_foreign_streams(Device& device);

}  // namespace framelane::cuda
