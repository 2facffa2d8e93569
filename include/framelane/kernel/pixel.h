// What a fragment may use. This file compiles under NVRTC, which has no standard library, and for
// the host.
//
// A fragment is a plain struct whose fields are its arguments, with one of three shapes:
//
//   point     FL_FN Pixel operator()(Pixel p) const;
//   gather    template <class Input> FL_FN Pixel operator()(const Input& in, int x, int y) const;
//   stencil   static constexpr int kRadius;  static constexpr Border kBorder;
//             FL_FN Pixel vertical(const Pixel* column) const;   // 2 * kRadius + 1 pixels
//             FL_FN Pixel horizontal(const Pixel* row) const;    // results of vertical()
//
// A gather returns output pixel (x, y). It reads `in.at(x, y)`, only within `in.width()` by
// `in.height()`, so it applies its own border rule. A stencil is separable and keeps the size;
// write any other neighbourhood as a gather. Every fragment returns values within 0 to 1.
#ifndef FRAMELANE_KERNEL_PIXEL_H
#define FRAMELANE_KERNEL_PIXEL_H

#ifdef __CUDACC__
#define FL_FN __device__ __forceinline__
#define FL_UNROLL _Pragma("unroll")
#else
#include <math.h>  // NOLINT(modernize-deprecated-headers): fragments use the global names
#define FL_FN inline
#define FL_UNROLL
#endif

namespace framelane::kernel {

/// Samples over their largest value, in logical order whatever the memory layout: R, G, B, A; or
/// Y, U, V; or grey alone; or U, V in a chroma layer. Channels that the format lacks are
/// unspecified, and cost nothing once compiled.
struct Pixel {
  float c[4];
};

FL_FN float saturate(float value) {
#ifdef __CUDACC__
  return __saturatef(value);
#else
  return value > 0.0F ? (value < 1.0F ? value : 1.0F) : 0.0F;
#endif
}

FL_FN Pixel saturate(Pixel p) {
  return {{saturate(p.c[0]), saturate(p.c[1]), saturate(p.c[2]), saturate(p.c[3])}};
}

FL_FN Pixel operator+(Pixel a, Pixel b) {
  return {{a.c[0] + b.c[0], a.c[1] + b.c[1], a.c[2] + b.c[2], a.c[3] + b.c[3]}};
}

FL_FN Pixel operator*(Pixel p, float weight) {
  return {{p.c[0] * weight, p.c[1] * weight, p.c[2] * weight, p.c[3] * weight}};
}

/// Filters weigh colour by alpha, so that what is transparent does not bleed into what is not.
template <bool kAlpha>
FL_FN Pixel premultiply(Pixel p) {
  if (!kAlpha) return p;
  return {{p.c[0] * p.c[3], p.c[1] * p.c[3], p.c[2] * p.c[3], p.c[3]}};
}

template <bool kAlpha>
FL_FN Pixel unpremultiply(Pixel p) {
  if (!kAlpha) return p;
  const float scale = p.c[3] > 1e-6F ? 1.0F / p.c[3] : 0.0F;
  return {{p.c[0] * scale, p.c[1] * scale, p.c[2] * scale, p.c[3]}};
}

enum class Border {
  Replicate,  ///< aaa|abc
  Mirror,     ///< dcb|abc, as OpenCV's default
};

FL_FN int clamp(int value, int low, int high) {
  return value < low ? low : (value > high ? high : value);
}

/// The position within `size` that stands for `position`, however far outside that is.
template <Border kBorder>
FL_FN int apply_border(int position, int size) {
  if (kBorder == Border::Replicate) return clamp(position, 0, size - 1);
  if (size == 1) return 0;
  while (static_cast<unsigned>(position) >= static_cast<unsigned>(size)) {
    position = position < 0 ? -position : 2 * (size - 1) - position;
  }
  return position;
}

}  // namespace framelane::kernel

#endif
