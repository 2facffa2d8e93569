// The engine's one kernel of its own. Each thread takes eight lanes from a head, such as a
// depthwise convolution, puts them through a few elementwise steps, and stores them. On a device
// the Style is a constant, so a variant holds only the code that it needs. This file compiles under
// NVRTC and for the host.
#ifndef FRAMELANE_CUDNN_KERNEL_PASS_H
#define FRAMELANE_CUDNN_KERNEL_PASS_H

#ifndef __CUDACC__
#include "modules/tensor/cudnn/kernel/lanes.h"
#endif

namespace framelane::cudnn {

constexpr int kThreads = 128;
constexpr int kMaxSteps = 6;
constexpr int kMaxStrip = 4;

/// The heads from Depthwise on work on pictures, and their axes are those of PictureAxis.
enum class Head {
  Read,
  LogSumExp,  ///< Over Arguments::depth elements, which the input's lanes run along.
  Depthwise,
  MaxPool,
  AveragePool,
  PaddedAveragePool,  ///< Counts the padding.
  Nearest,            ///< The weights are each row's, then each column's, place in the input.
  Linear,
  Patches,  ///< Each pixel gets its window's elements, by row, column and channel; then zeros.
};

enum PictureAxis { kChannel, kColumn, kRow, kPicture };

/// Those from Add on have a second tensor.
enum class Op {
  Clamp,   ///< To a and b.
  Affine,  ///< x * a + b.
  Leaky,   ///< With slope a.
  Sigmoid,
  Silu,
  HardSwish,
  Tanh,
  Exp,
  Add,
  Subtract,
  Multiply,
  Divide,
  Prelu,
};

/// A window along one axis.
struct Taps {
  int count = 1;
  int stride = 1;
  int dilation = 1;
};

struct Style {
  Head head = Head::Read;
  int axes = 1;       ///< Neighbouring threads differ along the first.
  int lane_axis = 0;  ///< Negative if a thread has one result.
  int strip = 1;      ///< The rows that a thread computes.
  Taps rows;          ///< For Depthwise and Patches.
  Taps columns;
  int channels = 1;  ///< Of the input of Patches.
  bool clamps_input = false;
  Access input;
  Access output;
  int step_count = 0;
  Op ops[kMaxSteps] = {};
  Access operands[kMaxSteps] = {};

  FL_FN constexpr int rows_read() const { return (strip - 1) * rows.stride + rows.count; }
};

/// Divides numbers below 2^31 by a multiplication.
struct Divisor {
  unsigned value = 1;
  unsigned multiplier = 0;
  unsigned shift = 0;

  FL_FN unsigned divide(unsigned number) const {
    const auto high =
        static_cast<unsigned>(static_cast<unsigned long long>(number) * multiplier >> 32);
    return (high + number) >> shift;
  }
};

/// How a picture's output axis lies over its input.
struct Reach {
  Taps taps;
  int pad = 0;     ///< Before the first element.
  int extent = 1;  ///< Of the input.
};

struct Arguments {
  unsigned threads = 0;  ///< For each frame.
  int extents[kMaxAxes] = {};
  Divisor threads_along[kMaxAxes];
  Reach rows;
  Reach columns;
  int depth = 0;           ///< For Depthwise, the distance between the weights of two taps.
  unsigned input_low = 0;  ///< A pair of halves.
  unsigned input_high = 0;
  Operand input;
  Operand weights;
  Operand output;
  Operand operands[kMaxSteps];
  float a[kMaxSteps] = {};
  float b[kMaxSteps] = {};
};

FL_FN float exponential(float x) {
#ifdef __CUDACC__
  return __expf(x);
#else
  return expf(x);
#endif
}

FL_FN float apply(Op op, float x, float other, float a, float b) {
  switch (op) {
    case Op::Clamp:
      return clamp(x, a, b);
    case Op::Affine:
      return x * a + b;
    case Op::Leaky:
      return x < 0.0F ? x * a : x;
    case Op::Sigmoid:
      return 1.0F / (1.0F + exponential(-x));
    case Op::Silu:
      return x / (1.0F + exponential(-x));
    case Op::HardSwish:
      return x * clamp(x * (1.0F / 6) + 0.5F, 0.0F, 1.0F);
    case Op::Tanh:
      return tanhf(x);
    case Op::Exp:
      return exponential(x);
    case Op::Add:
      return x + other;
    case Op::Subtract:
      return x - other;
    case Op::Multiply:
      return x * other;
    case Op::Divide:
      return x / other;
    case Op::Prelu:
      return x < 0.0F ? x * other : x;
  }
  return x;
}

/// The first of the elements that one thread computes.
struct Place {
  int frame;
  int at[kMaxAxes];
  int lanes;  ///< How many lie inside the tensor.

  /// `down` rows further.
  FL_FN int index_in(const Operand& operand, const Style& style, int down = 0) const {
    int index = down * operand.strides[kRow];
    FL_UNROLL
    for (int axis = 0; axis < kMaxAxes; ++axis) {
      if (axis < style.axes) index += at[axis] * operand.strides[axis];
    }
    return index;
  }
};

FL_FN Place place_of(const Style& style, const Arguments& arguments, int frame, unsigned thread) {
  Place place{frame, {}, 1};
  FL_UNROLL
  for (int axis = 0; axis < kMaxAxes; ++axis) {
    if (axis >= style.axes) continue;
    const Divisor& divisor = arguments.threads_along[axis];
    const unsigned rest = axis + 1 < style.axes ? divisor.divide(thread) : 0;
    place.at[axis] = static_cast<int>(thread - rest * divisor.value);
    thread = rest;
    if (axis == style.lane_axis) {
      place.at[axis] *= kLanes;
      place.lanes = arguments.extents[axis] - place.at[axis];
    }
  }
  place.at[kRow] *= style.strip;
  return place;
}

/// Applies the steps to a head's results, and stores them.
FL_FN void finish(const Style& style, const Arguments& arguments, const Place& place,
                  Lanes (&results)[kMaxStrip]) {
  const int rows_left = style.strip == 1 ? 1 : arguments.extents[kRow] - place.at[kRow];
  FL_UNROLL
  for (int step = 0; step < kMaxSteps; ++step) {
    if (step >= style.step_count) continue;
    const Operand& operand = arguments.operands[step];
    FL_UNROLL
    for (int row = 0; row < kMaxStrip; ++row) {
      if (row >= style.strip) continue;
      Lanes other{};
      if (style.ops[step] >= Op::Add) {
        other = Tensor(style.operands[step], operand, place.frame)
                    .load(place.index_in(operand, style, row < rows_left ? row : 0), place.lanes);
      }
      FL_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        float& value = results[row].at[i];
        value = apply(style.ops[step], value, other.at[i], arguments.a[step], arguments.b[step]);
      }
    }
  }
  const Tensor output(style.output, arguments.output, place.frame);
  FL_UNROLL
  for (int row = 0; row < kMaxStrip; ++row) {
    if (row < style.strip && row < rows_left) {
      output.store(place.index_in(arguments.output, style, row), place.lanes, results[row]);
    }
  }
}

}  // namespace framelane::cudnn

#endif
