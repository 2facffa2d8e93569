#ifndef FRAMELANE_ORIENT_FRAGMENT_H
#define FRAMELANE_ORIENT_FRAGMENT_H

#include "framelane/kernel/pixel.h"

namespace framelane::kernel {

/// Mirrors the input, then swaps its axes: any flip or quarter turn.
template <bool kMirrorX, bool kMirrorY, bool kTranspose>
struct Reorient {
  int unused;  // Arguments are whole 4-byte words.

  template <class Input>
  FL_FN Pixel operator()(const Input& in, int x, int y) const {
    const int column = kTranspose ? y : x;
    const int row = kTranspose ? x : y;
    return in.at(kMirrorX ? in.width() - 1 - column : column,
                 kMirrorY ? in.height() - 1 - row : row);
  }
};

}  // namespace framelane::kernel

#endif
