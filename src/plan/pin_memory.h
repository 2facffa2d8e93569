#pragma once

#include <optional>

#include "framelane/schema.h"

namespace framelane::planner {

inline MemoryType own_memory(DeviceKind device) {
  return device == DeviceKind::Cuda ? MemoryType::CudaDevice : MemoryType::Host;
}

/// The memory of `pin` on a step that runs on `device`. Nothing for PinMemory::Any.
inline std::optional<MemoryType> memory_of(const Pin& pin, DeviceKind device) {
  switch (pin.memory) {
    case PinMemory::OfDevice:
      return own_memory(device);
    case PinMemory::Host:
      return MemoryType::Host;
    case PinMemory::HostPinned:
      return MemoryType::HostPinned;
    case PinMemory::CudaDevice:
      return MemoryType::CudaDevice;
    case PinMemory::DmaBuf:
      return MemoryType::DmaBuf;
    case PinMemory::Any:
      break;
  }
  return std::nullopt;
}

/// Whether frames in one memory serve as the other with no copy.
inline bool interchangeable(MemoryType a, MemoryType b) {
  return a == b || (is_host_readable(a) && is_host_readable(b));
}

}  // namespace framelane::planner
