// Small functions that give the same bits on a GPU and on the host, as library functions do not.
#ifndef FRAMELANE_TRACK_KERNEL_ARITHMETIC_H
#define FRAMELANE_TRACK_KERNEL_ARITHMETIC_H

#include "core/kernel/boxes.h"
#include "core/kernel/float_bits.h"
#include "framelane/kernel/detection.h"

namespace framelane::track {

using kernel::bits_of;
using kernel::float_from_bits;
using kernel::iou;
using kernel::shared_height;
using kernel::shared_width;

FL_FN float square(float value) { return value * value; }

template <class T>
FL_FN T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
FL_FN T greater(T a, T b) {
  return a > b ? a : b;
}

/// `condition ? first : second`, which the host's compiler cannot turn into a branch.
FL_FN float pick(bool condition, float first, float second) {
  const auto mask = unsigned(-int(condition));
  return float_from_bits((bits_of(first) & mask) | (bits_of(second) & ~mask));
}

/// The natural logarithm of a positive number, to within 0.006. That of infinity is finite.
FL_FN float rough_log(float value) {
  const int bits = int(bits_of(value));
  const float fraction = float(bits & 0x7fffff) / float(0x800000);
  return 0.693147F * (float((bits >> 23) - 127) + fraction + 0.3466F * fraction * (1 - fraction));
}

/// exp(-numerator / denominator), to within 0.04.
FL_FN float rough_decay(float numerator, float denominator) {
  return square(square(square(denominator / (denominator + numerator / 8))));
}

/// Ends a decay at zero, before it reaches the subnormal numbers that some processors are slow at.
FL_FN float settled(float value) { return value + 1e-20F - 1e-20F; }

struct Point {
  float x;
  float y;
};

struct Box {
  float x1;
  float y1;
  float x2;
  float y2;

  FL_FN float width() const { return x2 - x1; }
  FL_FN float height() const { return y2 - y1; }
  FL_FN float area() const { return kernel::area_of(*this); }
  FL_FN Point centre() const { return {(x1 + x2) / 2, (y1 + y2) / 2}; }
};

}  // namespace framelane::track

#endif
