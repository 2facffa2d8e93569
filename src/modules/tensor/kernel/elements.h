// Single elements of a tensor, as the bits that are stored. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_TENSOR_KERNEL_ELEMENTS_H
#define FRAMELANE_TENSOR_KERNEL_ELEMENTS_H

#include "fuse/kernel/samples.h"

namespace framelane::kernel {

/// In the order of ElementType.
enum class Element : int { U8, I8, I16, I32, I64, F16, BF16, F32, F64 };
enum class Rounding : int { TowardZero, NearestEven, Up, Down };

/// An element's bytes, lowest first, and zeros above them.
using Bits = unsigned long long;

FL_FN constexpr bool is_integer(Element element) { return element <= Element::I64; }

FL_FN constexpr int bytes_of(Element element) {
  return 0x842284211ULL >> 4 * static_cast<int>(element) & 15;
}

#ifdef __CUDACC__
FL_FN float float_from_half(unsigned half) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<U16>(half)));
  return value;
}
FL_FN unsigned half_of(float value) {
  U16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}
FL_FN double double_from_bits(Bits bits) { return __longlong_as_double(bits); }
FL_FN Bits bits_of_double(double value) { return __double_as_longlong(value); }
FL_FN float exact_quotient(float a, float b) { return __fdiv_rn(a, b); }
#else
FL_FN float float_from_half(unsigned half) {
  const unsigned shifted = (half & 0x7FFFU) << 13;
  const unsigned magnitude = shifted >= 0x7C00U << 13
                                 ? shifted | 0x7F800000U
                                 : bits_of(float_from_bits(shifted) * 0x1p112F);
  return float_from_bits(magnitude | (half & 0x8000U) << 16);
}
FL_FN unsigned half_of(float value) {
  const unsigned sign = bits_of(value) >> 16 & 0x8000U;
  const unsigned magnitude = bits_of(value) & 0x7FFFFFFFU;
  if (magnitude > 0x7F800000U) return 0x7FFFU;
  if (magnitude >= bits_of(65536.0F)) return sign | 0x7C00U;
  // The last bit of a float near 0.5 is worth as much as that of a subnormal half.
  if (magnitude < bits_of(0x1p-14F)) {
    return sign | (bits_of(float_from_bits(magnitude) + 0.5F) - bits_of(0.5F));
  }
  return sign | (magnitude - (112U << 23) + 0xFFFU + (magnitude >> 13 & 1)) >> 13;
}
FL_FN double double_from_bits(Bits bits) { return __builtin_bit_cast(double, bits); }
FL_FN Bits bits_of_double(double value) { return __builtin_bit_cast(Bits, value); }
FL_FN float exact_quotient(float a, float b) { return a / b; }
#endif

FL_FN unsigned bfloat_of(float value) {
  const unsigned bits = bits_of(value);
  if ((bits & 0x7FFFFFFFU) > 0x7F800000U) return 0x7FFFU;
  return (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16;
}

/// How an element stands for a number. Only integers use the scale and the zero point.
struct Coding {
  Element element = Element::F32;
  Rounding rounding = Rounding::NearestEven;
  float scale = 1;
  int zero_point = 0;

  /// For integers only.
  FL_FN long long integer(Bits bits) const {
    if (element == Element::I8) return static_cast<signed char>(bits);
    if (element == Element::I16) return static_cast<short>(bits);
    if (element == Element::I32) return static_cast<int>(bits);
    return static_cast<long long>(bits);
  }

  FL_FN float decode(Bits bits) const {
    const auto word = static_cast<unsigned>(bits);
    if (element == Element::F32) return float_from_bits(word);
    if (element == Element::F16) return float_from_half(word);
    if (element == Element::BF16) return float_from_bits(word << 16);
    if (element == Element::F64) return static_cast<float>(double_from_bits(bits));
    const auto steps = static_cast<long long>(Bits(integer(bits)) - zero_point);
    return exact_quotient(static_cast<float>(steps), scale);
  }

  /// Integers saturate, and take their zero point after rounding. NaN becomes the zero point.
  FL_FN Bits encode(float value) const {
    if (element == Element::F32) return bits_of(value);
    if (element == Element::F16) return half_of(value);
    if (element == Element::BF16) return bfloat_of(value);
    if (element == Element::F64) return bits_of_double(value);
    const float scaled = value * scale;
    const float bounded = fabsf(scaled) <= 0x1p62F ? scaled
                          : scaled > 0             ? 0x1p62F
                          : scaled < 0             ? -0x1p62F
                                                   : 0.0F;
    const long long whole = static_cast<long long>(rounded(bounded)) + zero_point;
    if (element == Element::I64) return static_cast<Bits>(whole);
    const long long mask = (1LL << 8 * bytes_of(element)) - 1;
    const long long high = element == Element::U8 ? mask : mask >> 1;
    const long long low = high - mask;
    return static_cast<Bits>((whole < low ? low : (whole > high ? high : whole)) & mask);
  }

  FL_FN float rounded(float value) const {
    if (rounding == Rounding::NearestEven) return rintf(value);
    if (rounding == Rounding::TowardZero) return truncf(value);
    return rounding == Rounding::Up ? ceilf(value) : floorf(value);
  }
};

}  // namespace framelane::kernel

#endif
