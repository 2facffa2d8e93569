// A team is some of a block's threads that work on one item. All take the same way through the
// code, except that they share out inner loops by rank, and only the first writes the result. Every
// member gets the result of sum() and greatest(), and has finished its earlier reads by then.
#ifndef FRAMELANE_TRACK_KERNEL_TEAMS_H
#define FRAMELANE_TRACK_KERNEL_TEAMS_H

#include "framelane/kernel/pixel.h"

namespace framelane::track {

/// A team of one.
struct Solo {
  FL_FN int rank() const { return 0; }
  FL_FN int size() const { return 1; }
  FL_FN int sum(int mine) const { return mine; }
  template <class Number>
  FL_FN Number greatest(Number mine) const {
    return mine;
  }
};

}  // namespace framelane::track

#endif
