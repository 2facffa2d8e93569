#ifndef FRAMELANE_WINDOW_FRAGMENT_H
#define FRAMELANE_WINDOW_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

/// Takes the part of the input that starts at (left, top).
struct CropWindow {
  int left;
  int top;

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    return in.at(x + left, y + top);
  }
};

/// Puts the input at (left, top) on a background.
struct PadWindow {
  int left;
  int top;
  Pixel background;

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    x -= left;
    y -= top;
    if (x < 0 || y < 0 || x >= in.width() || y >= in.height()) return background;
    return in.at(x, y);
  }
};

}  // namespace framelane::kernel

#endif
