// Eight neighbouring elements of a tensor, and how a thread reads and writes them. This file
// compiles under NVRTC and for the host.
#ifndef FRAMELANE_CUDNN_KERNEL_LANES_H
#define FRAMELANE_CUDNN_KERNEL_LANES_H

#ifndef __CUDACC__
#include "framelane/kernel/pixel.h"
#endif

namespace framelane::cudnn {

constexpr int kLanes = 8;
constexpr int kMaxAxes = 6;

using Half = unsigned short;

struct alignas(16) Lanes {
  float at[kLanes];
};

/// Eight FP16 numbers, as they lie in memory.
struct alignas(16) Halves {
  unsigned pairs[kLanes / 2];
};

#ifdef __CUDACC__

FL_FN float widen(Half half) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
}

FL_FN Half narrow(float value) {
  Half half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
}

FL_FN unsigned pair_of(Half first, Half second) {
  unsigned pair;
  asm("mov.b32 %0, {%1, %2};" : "=r"(pair) : "h"(first), "h"(second));
  return pair;
}

FL_FN Half half_in(unsigned pair, int position) {
  Half first, second;
  asm("mov.b32 {%0, %1}, %2;" : "=h"(first), "=h"(second) : "r"(pair));
  return position == 0 ? first : second;
}

#else

inline float widen(Half half) {
  const unsigned magnitude = (half & 0x7fffU) << 13;
  const unsigned exponent = magnitude >> 23;
  const float value = exponent == 0    ? static_cast<float>(half & 0x3ffU) * 0x1p-24F
                      : exponent == 31 ? __builtin_bit_cast(float, magnitude | 0x7f800000U)
                                       : __builtin_bit_cast(float, magnitude + (112U << 23));
  return __builtin_bit_cast(float, __builtin_bit_cast(unsigned, value) | (half & 0x8000U) << 16);
}

/// To the nearest, and on a tie to even.
inline Half narrow(float value) {
  const unsigned sign = __builtin_bit_cast(unsigned, value) >> 16 & 0x8000U;
  const float magnitude = fabsf(value);
  if (!(magnitude < 65520.0F)) return sign | (magnitude >= 65520.0F ? 0x7c00U : 0x7e00U);
  // The floats that follow one half are as far apart as the subnormal halves.
  if (magnitude < 0x1p-14F) return sign | (__builtin_bit_cast(unsigned, magnitude + 0.5F) & 0x7ffU);
  const unsigned bits = __builtin_bit_cast(unsigned, magnitude) - (112U << 23);
  return sign | (bits + 0xfffU + (bits >> 13 & 1U)) >> 13;
}

inline unsigned pair_of(Half first, Half second) { return first | unsigned{second} << 16; }
inline Half half_in(unsigned pair, int position) { return pair >> 16 * position; }

#endif

FL_FN Lanes all_lanes(float value) {
  return {{value, value, value, value, value, value, value, value}};
}

FL_FN Lanes widen(const Halves& halves) {
  Lanes lanes;
  FL_UNROLL
  for (int i = 0; i < kLanes; ++i) lanes.at[i] = widen(half_in(halves.pairs[i / 2], i % 2));
  return lanes;
}

FL_FN float clamp(float value, float low, float high) { return fminf(fmaxf(value, low), high); }

/// Each of the three is a pair of halves.
FL_FN unsigned clamp_pair(unsigned pair, unsigned low, unsigned high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("max.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(low));
  asm("min.f16x2 %0, %0, %1;" : "+r"(pair) : "r"(high));
  return pair;
#else
  const float least = widen(half_in(low, 0));
  const float most = widen(half_in(high, 0));
  return pair_of(narrow(clamp(widen(half_in(pair, 0)), least, most)),
                 narrow(clamp(widen(half_in(pair, 1)), least, most)));
#endif
}

enum class Spacing {
  Packed,  ///< The lanes are adjacent and aligned, and all eight may be touched.
  Same,    ///< One element serves every lane.
  Spread,
};

/// What a kernel is compiled to know of a tensor.
struct Access {
  bool is_float = false;   ///< Otherwise FP16.
  bool is_listed = false;  ///< Operand::base is a table with an address for each frame.
  Spacing spacing = Spacing::Packed;
};

/// Distances are in elements.
struct Operand {
  const void* base = nullptr;
  int frame_stride = 0;  ///< In the table's entries, if there is one.
  int offset = 0;
  int lane_stride = 0;
  int strides[kMaxAxes] = {};
};

/// One frame of an operand.
class Tensor {
 public:
  FL_FN Tensor(const Access& access, const Operand& operand, int frame)
      : access_(access), lane_stride_(operand.lane_stride) {
    const long long distance = static_cast<long long>(frame) * operand.frame_stride;
    const void* base =
        access.is_listed ? static_cast<const void* const*>(operand.base)[distance] : operand.base;
    first_ = static_cast<char*>(const_cast<void*>(base));
    first_ += ((access.is_listed ? 0 : distance) + operand.offset) * (access.is_float ? 4 : 2);
#ifdef __CUDACC__
    __builtin_assume(__isGlobal(first_));
#endif
  }

  FL_FN float element(int index) const {
    return access_.is_float ? *address<float, float>(index) : widen(*address<Half, Half>(index));
  }

  FL_FN Halves halves(int index) const { return read<Halves>(address<Halves, Half>(index)); }

  /// The lanes from `count` on are unspecified.
  FL_FN Lanes load(int index, int count) const {
    if (access_.spacing == Spacing::Same) return all_lanes(element(index));
    if (access_.spacing == Spacing::Packed) {
      return access_.is_float ? read<Lanes>(address<Lanes, float>(index)) : widen(halves(index));
    }
    Lanes lanes;
    FL_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      lanes.at[i] = element(index + (i < count ? i : 0) * lane_stride_);
    }
    return lanes;
  }

  FL_FN void store(int index, int count, const Lanes& lanes) const {
    if (access_.spacing != Spacing::Packed) {
      FL_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        if (i < count) store(index + i * lane_stride_, lanes.at[i]);
      }
    } else if (access_.is_float) {
      write(address<Lanes, float>(index), lanes);
    } else {
      Halves halves;
      FL_UNROLL
      for (int i = 0; i < kLanes; i += 2) {
        halves.pairs[i / 2] = pair_of(narrow(lanes.at[i]), narrow(lanes.at[i + 1]));
      }
      write(address<Halves, Half>(index), halves);
    }
  }

 private:
  template <class Unit, class Element>
  FL_FN Unit* address(int index) const {
    return reinterpret_cast<Unit*>(reinterpret_cast<Element*>(first_) + index);
  }

  FL_FN void store(int index, float value) const {
    if (access_.is_float) {
      *address<float, float>(index) = value;
    } else {
      *address<Half, Half>(index) = narrow(value);
    }
  }

  // The host traps on what would be a misaligned access on a device.
  template <class Unit>
  FL_FN static Unit read(const Unit* from) {
#ifdef __CUDACC__
    return *from;
#else
    if (reinterpret_cast<unsigned long>(from) % alignof(Unit) != 0) __builtin_trap();
    Unit unit;
    __builtin_memcpy(&unit, from, sizeof unit);
    return unit;
#endif
  }

  template <class Unit>
  FL_FN static void write(Unit* to, const Unit& unit) {
#ifdef __CUDACC__
    *to = unit;
#else
    if (reinterpret_cast<unsigned long>(to) % alignof(Unit) != 0) __builtin_trap();
    __builtin_memcpy(to, &unit, sizeof unit);
#endif
  }

  Access access_;
  int lane_stride_;
  char* first_;
};

}  // namespace framelane::cudnn

#endif
