#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace framelane::render {

/// Samples have 8 bits. Chroma planes are half the size each way, rounded up. Alpha is straight.
enum class PixelLayout { Rgba, Yuv420p, Nv12 };
enum class Memory { Host, Cuda };
enum class Matrix { Bt601, Bt709, Bt2020 };
enum class Range { Limited, Full };
/// Where a chroma sample lies among its four pixels: as in H.264, in JPEG, or in BT.2020.
enum class ChromaPosition { Left, Center, TopLeft };

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct FramePlane {
  const uint8_t* data = nullptr;
  ptrdiff_t stride = 0;  ///< In bytes.
};

/// A view of one picture, and how it is to be shown.
struct VideoFrame {
  PixelLayout layout = PixelLayout::Rgba;
  Memory memory = Memory::Host;
  Size size;
  std::array<FramePlane, 3> planes;

  Matrix matrix = Matrix::Bt601;
  Range range = Range::Limited;
  ChromaPosition chroma = ChromaPosition::Left;

  double pixel_aspect = 1;  ///< A stored pixel's width over its height.
  bool mirrored = false;    ///< Left to right, before it is turned.
  int quarter_turns = 0;    ///< Clockwise, 0 to 3.

  void* cuda_stream =
      nullptr;  ///< For CUDA memory: the `cudaStream_t` that the planes are read on.
};

}  // namespace framelane::render
