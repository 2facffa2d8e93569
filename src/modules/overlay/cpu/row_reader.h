#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "modules/overlay/cpu/byte_rows.h"

namespace framelane::overlay {

template <class Sample>
std::vector<Sample> scratch_row(int count) {
  return std::vector<Sample>(count + rows::kRowSlack);
}

/// Reads some columns of an 8-bit picture into scratch rows, with a sample for each pixel.
class RowReader {
 public:
  /// `count` columns from `left` on land at `offset` in rows of `width`. The rest means nothing.
  RowReader(const draw::Canvas& picture, int left, int count, int offset, int width)
      : picture_(picture), left_(left), count_(count), offset_(offset), width_(width) {
    for (auto* group : {&colours_, &mixed_}) group->fill(scratch_row<uint8_t>(width + kLead));
    chroma_ = scratch_row<uint8_t>(width);
  }

  void move_to(int y) {
    y_ = y;
    is_read_ = {};
  }

  /// The row through `mix`. It lasts until the next move, or the next call with this `slot`.
  const uint8_t* levels(const Mix& mix, int slot) {
    constexpr long long kOne = 1LL << Mix::kFractionBits;
    if (mix.bias == kOne / 2 && std::ranges::count(mix.gain, 0) == 2) {
      for (int c = 0; c < 3; ++c) {
        if (mix.gain[c] == kOne) return colour(c);
      }
    }
    rows::mix(mix, {colour(0), colour(1), colour(2)}, width_, mixed_[slot].data());
    return mixed_[slot].data();
  }

 private:
  /// Room for the other half of the first pixel's chroma sample.
  static constexpr int kLead = 1;

  const uint8_t* colour(int c) {
    uint8_t* row = colours_[c].data() + kLead;
    if (c >= picture_.colour_count || std::exchange(is_read_[c], true)) return row;
    const draw::Channel& channel = picture_.colours[c];
    if (c == 0 || picture_.chroma_shift_x == 0) {
      rows::gather(&channel.at<uint8_t>(left_, y_), channel.step_bytes, count_, row + offset_);
      return row;
    }
    const int samples = (left_ % 2 + count_ + 1) / 2;
    rows::gather(&channel.at<uint8_t>(left_ / 2, y_ >> picture_.chroma_shift_y), channel.step_bytes,
                 samples, chroma_.data());
    rows::repeat(chroma_.data(), samples, row + offset_ - left_ % 2);
    return row;
  }

  const draw::Canvas picture_;
  const int left_;
  const int count_;
  const int offset_;
  const int width_;
  int y_ = 0;
  std::array<bool, 3> is_read_{};
  std::array<std::vector<uint8_t>, 3> colours_;
  std::array<std::vector<uint8_t>, 3> mixed_;
  std::vector<uint8_t> chroma_;
};

}  // namespace framelane::overlay
