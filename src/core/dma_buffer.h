// DMABUF memory: where it comes from, and how the CPU may touch it.
#pragma once

#include <cstdint>
#include <memory>

#include "framelane/frame.h"

namespace framelane {

/// Pooled content, packed, with a descriptor and a mapping of its own. It comes from the system's
/// DMA heap, or else from udmabuf. Thread-safe. Throws FatalError where neither can be opened, and
/// Error when memory has run out.
Payload allocate_dma_payload(Format format);

/// Maps `size` bytes of a descriptor, with `mmap`'s `protection`. As with a pool's buffers, a
/// little past their end may be read. Null, with errno set, on failure.
std::shared_ptr<uint8_t> map_descriptor(int descriptor, size_t size, int protection,
                                        int64_t offset = 0);

/// Copies between payloads of one format, in any memories but a device's. Throws Error.
void copy_content(const Payload& from, const Payload& to);

/// While it lives, the CPU may read or write a payload in any memory but a device's. A DMABUF has
/// its caches synchronised, and is mapped if it is not; the planes of an unmapped one follow each
/// other from its start, with their strides.
class CpuAccess {
 public:
  enum class Mode { Read, Write };

  /// Throws Error.
  CpuAccess(Payload payload, Mode mode);
  ~CpuAccess();
  CpuAccess(const CpuAccess&) = delete;
  CpuAccess& operator=(const CpuAccess&) = delete;

  /// With addresses that are valid for now.
  const Payload& payload() const { return payload_; }

 private:
  void map();
  bool synchronise(uint64_t edge) const;

  Payload payload_;
  const Mode mode_;
  std::shared_ptr<uint8_t> mapping_;
};

}  // namespace framelane
