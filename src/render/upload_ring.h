// Reusing a few slots in turn, and where a frame's planes lie in a slot's upload buffer.
#pragma once

#include <array>
#include <cstdint>

#include "render/frame_shape.h"

namespace framelane::render {

inline constexpr size_t kRingSlots = 4;

/// A `Slot` holds what one frame in flight needs. Fence values rise with each submission.
template <class Slot>
class UploadRing {
 public:
  /// Moves to the oldest slot, after `wait(value)` has blocked until the fence reached that value.
  template <class Wait>
  Slot& advance(const Wait& wait) {
    const size_t next = (current_ + 1) % kRingSlots;
    if (busy_until_[next] != 0) wait(busy_until_[next]);
    current_ = next;
    return current();
  }

  Slot& current() { return slots_[current_]; }

  /// Call for every submission that uses the current slot, redraws included.
  void hold_until(uint64_t fence_value) { busy_until_[current_] = fence_value; }

 private:
  std::array<Slot, kRingSlots> slots_{};
  std::array<uint64_t, kRingSlots> busy_until_{};
  size_t current_ = kRingSlots - 1;
};

struct UploadPlane {
  PlaneShape shape;
  size_t offset = 0;
  size_t pitch = 0;  ///< In bytes.
};

struct UploadLayout {
  /// Pitches are multiples of `row_alignment`, and offsets of `plane_alignment`.
  UploadLayout(PixelLayout layout, Size size, size_t row_alignment, size_t plane_alignment);

  int count = 0;
  std::array<UploadPlane, 3> planes;
  size_t bytes = 0;        ///< Of the buffer.
  size_t pixel_bytes = 0;  ///< Without padding.
};

}  // namespace framelane::render
