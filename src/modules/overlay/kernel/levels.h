// Reading a picture's pixels, and mixing their channels. This file compiles under NVRTC and for the
// host. The arithmetic is in whole numbers, so every device gets the same result.
#ifndef FRAMELANE_OVERLAY_LEVELS_H
#define FRAMELANE_OVERLAY_LEVELS_H

#ifndef __CUDACC__
#include "modules/vision/draw/kernel/canvas.h"
#endif

namespace framelane::overlay {

FL_FN int sample_at(const draw::Canvas& picture, const draw::Channel& channel, int x, int y) {
  return picture.sample_bytes == 1 ? channel.at<unsigned char>(x, y)
                                   : channel.at<unsigned short>(x, y) >> picture.unused_low_bits;
}

/// A pixel's colours, in the order of an Ink.
struct Levels {
  int of[3];
};

FL_FN Levels levels_at(const draw::Canvas& picture, int x, int y) {
  const int first = sample_at(picture, picture.colours[0], x, y);
  if (picture.colour_count == 1) return {{first, 0, 0}};
  x >>= picture.chroma_shift_x;
  y >>= picture.chroma_shift_y;
  return {{first, sample_at(picture, picture.colours[1], x, y),
           sample_at(picture, picture.colours[2], x, y)}};
}

/// One channel of a format, as a sum of the channels of another.
struct Mix {
  static constexpr int kFractionBits = 28;

  long long gain[3];
  long long bias;  ///< Includes the half that rounds.
  int most;

  FL_FN int operator()(const Levels& in) const {
    const long long sum = gain[0] * in.of[0] + gain[1] * in.of[1] + gain[2] * in.of[2] + bias;
    return kernel::clamp(int(sum >> kFractionBits), 0, most);
  }
};

}  // namespace framelane::overlay

#endif
