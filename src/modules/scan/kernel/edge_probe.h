// How deskewing judges one slanted line at one edge of a mask. It compiles under NVRTC and for the
// host.
#ifndef FRAMELANE_SCAN_EDGE_PROBE_H
#define FRAMELANE_SCAN_EDGE_PROBE_H

#ifndef __CUDACC__
#include "modules/scan/kernel/raster.h"
#endif

namespace framelane::scan {

/// A line of `length` points that moves into a mask one pixel at a time. At a left or right edge
/// the points are on successive rows from `first_along`; at a top or bottom one, on columns.
struct EdgeProbe {
  bool on_rows = true;
  int inward = 1;  ///< 1 from the left or top, -1 from the right or bottom.
  int length = 0;
  int first_along = 0;
  /// The other coordinate starts here, and `slope` is added for each next point, in floats. Each
  /// sum is truncated toward zero before the line moves.
  float first_across = 0;
  float slope = 0;
  int positions = 0;   ///< How far the line may move.
  int dark_limit = 0;  ///< It stops once it has met this much darkness in all.
};

/// Takes a line's darkness at each position in turn: the sum of 255 - Tone::Highest over its points
/// that are inside both the mask and the sheet.
class EdgeWalk {
 public:
  FL_FN explicit EdgeWalk(const EdgeProbe& probe)
      : positions_left_(probe.positions), darkness_left_(probe.dark_limit) {}

  FL_FN bool wants_more() const { return positions_left_ > 0 && darkness_left_ > 0; }
  FL_FN void take(int darkness) {
    steepest_rise_ = greater(steepest_rise_, darkness - previous_);
    previous_ = darkness;
    darkness_left_ -= darkness;
    --positions_left_;
  }
  FL_FN int score() const { return positions_left_ > 0 ? steepest_rise_ : 0; }

 private:
  int positions_left_;
  int darkness_left_;
  int previous_ = 0;
  int steepest_rise_ = 0;
};

}  // namespace framelane::scan

#endif
