// Launches in the terms of what runs them: the kernel's arguments, or a library's.
#pragma once

#include <variant>

#include "modules/tensor/cudnn/plan/program.h"

namespace framelane::cudnn {

struct Memory {
  const uint8_t* constants = nullptr;
  uint8_t* arena = nullptr;
  int capacity = 1;  ///< The frames that the arena has room for.

  /// Of the first element of the first frame. Not for an input or an output.
  void* address(const Program& program, const View& view) const;
};

struct PassCall {
  Style style;
  Arguments arguments;

  /// The arguments for a batch. Until then, an input's or an output's `base` is only an offset.
  Arguments arguments_for(const infer::BatchTable& table) const;
};

/// Row-major FP16. The matrices of a stack follow each other.
struct Matrix {
  void* data = nullptr;
  int64_t pitch = 0;
};

/// output = input * transposed weights + bias + addend, for each of `matrices`.
struct ProductCall {
  int64_t matrices = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  Matrix input;    ///< rows x depth.
  Matrix weights;  ///< columns x depth.
  Matrix addend;   ///< Optional.
  Matrix output;
  const void* bias = nullptr;  ///< Optional.
  bool relu = false;
};

/// Packed NHWC in FP16, padded alike at both ends.
struct ConvolutionCall {
  int pictures = 0;
  int channels = 0;
  int filters = 0;
  int height = 0;  ///< Of the output.
  int width = 0;
  Reach rows;
  Reach columns;
  const void* input = nullptr;
  const void* weights = nullptr;
  void* output = nullptr;
};

using Call = std::variant<PassCall, ProductCall, ConvolutionCall>;

/// For a batch of `frames`. A thread takes several rows only while that leaves `enough_threads`.
Call make_call(const Program& program, const Launch& launch, const Memory& memory, int frames,
               int64_t enough_threads);

inline constexpr const char* kKernelName = "network_pass";

/// The same for every pass of this style. Its grid has a row of blocks for each frame.
std::string kernel_source(const Style& style);

}  // namespace framelane::cudnn
