// The geometry of anything with the edges x1, y1, x2 and y2. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_CORE_KERNEL_BOXES_H
#define FRAMELANE_CORE_KERNEL_BOXES_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

template <class Box>
FL_FN float area_of(const Box& box) {
  return (box.x2 - box.x1) * (box.y2 - box.y1);
}

/// Negative across a gap.
template <class Box>
FL_FN float shared_width(const Box& a, const Box& b) {
  return (a.x2 < b.x2 ? a.x2 : b.x2) - (a.x1 > b.x1 ? a.x1 : b.x1);
}

template <class Box>
FL_FN float shared_height(const Box& a, const Box& b) {
  return (a.y2 < b.y2 ? a.y2 : b.y2) - (a.y1 > b.y1 ? a.y1 : b.y1);
}

template <class Box>
FL_FN float iou(const Box& a, const Box& b) {
  const float width = shared_width(a, b);
  const float height = shared_height(a, b);
  const float shared = (width > 0 ? width : 0) * (height > 0 ? height : 0);
  return shared > 0 ? shared / (area_of(a) + area_of(b) - shared) : 0;
}

}  // namespace framelane::kernel

#endif
