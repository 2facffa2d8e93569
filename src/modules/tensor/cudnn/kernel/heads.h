// What a pass computes before its elementwise steps. This file compiles under NVRTC and for the
// host.
#ifndef FRAMELANE_CUDNN_KERNEL_HEADS_H
#define FRAMELANE_CUDNN_KERNEL_HEADS_H

#ifndef __CUDACC__
#include "modules/tensor/cudnn/kernel/pass.h"
#endif

namespace framelane::cudnn {

constexpr float kLowest = -3.4028234e38F;

/// One thread's work.
class PassThread {
 public:
  FL_FN PassThread(const Style& style, const Arguments& arguments, int frame, unsigned thread)
      : style_(style),
        arguments_(arguments),
        place_(place_of(style, arguments, frame, thread)),
        input_(style.input, arguments.input, frame) {}

  /// The style's rows_read() and columns, if they are known: only then are the loops unrolled.
  template <int kRowsRead = 0, int kColumns = 0>
  FL_FN void run() const {
    Lanes results[kMaxStrip] = {};
    switch (style_.head) {
      case Head::Read:
        results[0] = input_.load(place_.index_in(arguments_.input, style_), place_.lanes);
        break;
      case Head::LogSumExp:
        results[0] = all_lanes(log_sum_exp());
        break;
      case Head::Depthwise:
        convolve<kRowsRead, kColumns>(results);
        break;
      case Head::MaxPool:
      case Head::AveragePool:
      case Head::PaddedAveragePool:
        results[0] = pool();
        break;
      case Head::Nearest:
      case Head::Linear:
        results[0] = resize();
        break;
      case Head::Patches:
        results[0] = patches();
        break;
    }
    finish(style_, arguments_, place_, results);
  }

 private:
  FL_FN int top() const {
    return place_.at[kRow] * arguments_.rows.taps.stride - arguments_.rows.pad;
  }
  FL_FN int left() const {
    return place_.at[kColumn] * arguments_.columns.taps.stride - arguments_.columns.pad;
  }
  FL_FN bool is_inside(int y, int x) const {
    return static_cast<unsigned>(y) < static_cast<unsigned>(arguments_.rows.extent) &&
           static_cast<unsigned>(x) < static_cast<unsigned>(arguments_.columns.extent);
  }
  FL_FN int input_index(int y, int x, int channel) const {
    const int* strides = arguments_.input.strides;
    return place_.at[kPicture] * strides[kPicture] + y * strides[kRow] + x * strides[kColumn] +
           channel * strides[kChannel];
  }
  FL_FN Lanes pixel(int y, int x) const {
    return input_.load(input_index(y, x, place_.at[kChannel]), place_.lanes);
  }

  FL_FN float log_sum_exp() const {
    const int first = place_.index_in(arguments_.input, style_);
    float most = kLowest;
    float sum = 0;
    for (int done = 0; done < arguments_.depth; done += kLanes) {
      const int count = arguments_.depth - done;
      const Lanes lanes = input_.load(first + done * arguments_.input.lane_stride, count);
      const float before = most;
      FL_UNROLL
      for (int i = 0; i < kLanes; ++i) most = i < count ? fmaxf(most, lanes.at[i]) : most;
      sum *= exponential(before - most);
      FL_UNROLL
      for (int i = 0; i < kLanes; ++i) sum += i < count ? exponential(lanes.at[i] - most) : 0.0F;
    }
    return most + logf(sum);
  }

  /// Zero outside the picture. It has no branch, so that all of a thread's loads can start at once.
  FL_FN Lanes padded_pixel(int y, int x) const {
    const unsigned mask = is_inside(y, x) ? ~0U : 0U;
    Halves halves = input_.halves(input_index(y, x, place_.at[kChannel]) & mask);
    FL_UNROLL
    for (unsigned& pair : halves.pairs) {
      if (style_.clamps_input) pair = clamp_pair(pair, arguments_.input_low, arguments_.input_high);
      pair &= mask;
    }
    return widen(halves);
  }

  /// Reads each input pixel once for all the rows of the strip, which is 1 if they are dilated.
  template <int kRowsRead, int kColumns>
  FL_FN void convolve(Lanes (&sums)[kMaxStrip]) const {
    const Taps& rows = style_.rows;
    const Taps& columns = style_.columns;
    const Tensor weights(Access{}, arguments_.weights, 0);
    FL_UNROLL
    for (int column = 0; column < (kColumns > 0 ? kColumns : columns.count); ++column) {
      FL_UNROLL
      for (int row = 0; row < (kRowsRead > 0 ? kRowsRead : style_.rows_read()); ++row) {
        const Lanes in =
            padded_pixel(top() + row * rows.dilation, left() + column * columns.dilation);
        FL_UNROLL
        for (int out = 0; out < kMaxStrip; ++out) {
          const int tap = row - out * rows.stride;
          if (out >= style_.strip || tap < 0 || tap >= rows.count) continue;
          const Lanes weight = widen(weights.halves(
              place_.at[kChannel] + (tap * columns.count + column) * arguments_.depth));
          FL_UNROLL
          for (int i = 0; i < kLanes; ++i) sums[out].at[i] += in.at[i] * weight.at[i];
        }
      }
    }
  }

  FL_FN Lanes pool() const {
    const Taps& rows = arguments_.rows.taps;
    const Taps& columns = arguments_.columns.taps;
    const bool is_max = style_.head == Head::MaxPool;
    Lanes result = all_lanes(is_max ? kLowest : 0.0F);
    int count = 0;
    for (int row = 0; row < rows.count; ++row) {
      for (int column = 0; column < columns.count; ++column) {
        const int y = top() + row * rows.dilation;
        const int x = left() + column * columns.dilation;
        if (!is_inside(y, x)) continue;
        const Lanes in = pixel(y, x);
        ++count;
        FL_UNROLL
        for (int i = 0; i < kLanes; ++i) {
          result.at[i] = is_max ? fmaxf(result.at[i], in.at[i]) : result.at[i] + in.at[i];
        }
      }
    }
    if (is_max) return result;
    if (style_.head == Head::PaddedAveragePool) count = rows.count * columns.count;
    FL_UNROLL
    for (float& value : result.at) value /= static_cast<float>(count);
    return result;
  }

  FL_FN Lanes resize() const {
    const Tensor places(Access{true}, arguments_.weights, 0);
    const float y = places.element(place_.at[kRow]);
    const float x = places.element(arguments_.extents[kRow] + place_.at[kColumn]);
    const int y0 = static_cast<int>(y);
    const int x0 = static_cast<int>(x);
    Lanes result = pixel(y0, x0);
    if (style_.head == Head::Nearest) return result;
    const int y1 = y0 + 1 < arguments_.rows.extent ? y0 + 1 : y0;
    const int x1 = x0 + 1 < arguments_.columns.extent ? x0 + 1 : x0;
    const Lanes right = pixel(y0, x1);
    const Lanes below = pixel(y1, x0);
    const Lanes across = pixel(y1, x1);
    const float down = y - static_cast<float>(y0);
    const float along = x - static_cast<float>(x0);
    FL_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      const float upper = result.at[i] + along * (right.at[i] - result.at[i]);
      const float lower = below.at[i] + along * (across.at[i] - below.at[i]);
      result.at[i] = upper + down * (lower - upper);
    }
    return result;
  }

  FL_FN Lanes patches() const {
    Lanes result;
    FL_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      const unsigned position = place_.at[kChannel] + i;
      const unsigned tap = position / style_.channels;
      const int row = static_cast<int>(tap / style_.columns.count);
      const int y = top() + row * style_.rows.dilation;
      const int x = left() + static_cast<int>(tap % style_.columns.count) * style_.columns.dilation;
      const int channel = static_cast<int>(position % style_.channels);
      const bool exists = row < style_.rows.count && is_inside(y, x);
      const float element = input_.element(input_index(y, x, channel) & -static_cast<int>(exists));
      result.at[i] = exists ? element : 0.0F;
    }
    return result;
  }

  const Style& style_;
  const Arguments& arguments_;
  Place place_;
  Tensor input_;
};

}  // namespace framelane::cudnn

#endif
