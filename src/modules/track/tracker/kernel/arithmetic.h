// Small functions that give the same bits on a GPU and on the host, as library functions do not.
#ifndef FRAMELANE_TRACK_KERNEL_ARITHMETIC_H
#define FRAMELANE_TRACK_KERNEL_ARITHMETIC_H

#include "framelane/kernel/detection.h"

namespace framelane::track {

FL_FN float square(float value) { return value * value; }

template <class T>
FL_FN T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
FL_FN T greater(T a, T b) {
  return a > b ? a : b;
}

/// Those of numbers that are not negative order as the numbers do.
FL_FN int bits_of(float value) {
#ifdef __CUDACC__
  return __float_as_int(value);
#else
  return __builtin_bit_cast(int, value);
#endif
}

FL_FN float float_from_bits(int bits) {
#ifdef __CUDACC__
  return __int_as_float(bits);
#else
  return __builtin_bit_cast(float, bits);
#endif
}

/// `condition ? first : second`, which the host's compiler cannot turn into a branch.
FL_FN float pick(bool condition, float first, float second) {
  const int mask = -int(condition);
  return float_from_bits((bits_of(first) & mask) | (bits_of(second) & ~mask));
}

/// The natural logarithm of a positive number, to within 0.006. That of infinity is finite.
FL_FN float rough_log(float value) {
  const int bits = bits_of(value);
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
  FL_FN float area() const { return width() * height(); }
  FL_FN Point centre() const { return {(x1 + x2) / 2, (y1 + y2) / 2}; }
};

/// Negative across a gap.
FL_FN float shared_width(const Box& a, const Box& b) {
  return lesser(a.x2, b.x2) - greater(a.x1, b.x1);
}

FL_FN float shared_height(const Box& a, const Box& b) {
  return lesser(a.y2, b.y2) - greater(a.y1, b.y1);
}

FL_FN float iou(const Box& a, const Box& b) {
  const float shared = greater(shared_width(a, b), 0.0F) * greater(shared_height(a, b), 0.0F);
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

}  // namespace framelane::track

#endif
