// A float's bits. Compiles under NVRTC and for the host.
#ifndef FRAMELANE_CORE_KERNEL_FLOAT_BITS_H
#define FRAMELANE_CORE_KERNEL_FLOAT_BITS_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

// The bits of numbers that are not negative order as the numbers do.
#ifdef __CUDACC__
FL_FN unsigned bits_of(float value) { return __float_as_uint(value); }
FL_FN float float_from_bits(unsigned bits) { return __uint_as_float(bits); }
#else
FL_FN unsigned bits_of(float value) { return __builtin_bit_cast(unsigned, value); }
FL_FN float float_from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
#endif

}  // namespace framelane::kernel

#endif
