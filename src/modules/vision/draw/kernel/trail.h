// The line that fades behind a track. This file compiles under NVRTC and for the host.
#ifndef FRAMELANE_DRAW_TRAIL_H
#define FRAMELANE_DRAW_TRAIL_H

#ifndef __CUDACC__
#include "framelane/kernel/detection.h"
#include "modules/vision/draw/kernel/primitive.h"
#endif

namespace framelane::draw {

/// A box's lower edge bobs with every stride, so a point is a weighted mean of its neighbours, as
/// many on either side. The ends stay where they are.
FL_FN Point smoothed_point(const kernel::Trail& trail, int index, int last) {
  constexpr int kMostReach = 3;
  const int reach = kernel::clamp(index < last - index ? index : last - index, 0, kMostReach);
  Point sum{0, 0};
  for (int offset = -reach; offset <= reach; ++offset) {
    const auto weight = float(reach + 1 - (offset < 0 ? -offset : offset));
    sum.x += weight * within_reach(trail.points[index + offset].x);
    sum.y += weight * within_reach(trail.points[index + offset].y);
  }
  const auto total = float((reach + 1) * (reach + 1));
  return {sum.x / total, sum.y / total};
}

/// The piece that lies `age` pieces behind the track, of the `segments` that a full trail shows.
FL_FN Primitive trail_segment(const kernel::Trail& trail, int age, int segments, float stroke,
                              Ink ink) {
  const int last = kernel::clamp(trail.count, 0, kernel::Trail::kLength) - 1;
  if (age >= last) return {};
  const float strength = 1 - float(age) / float(segments);
  ink.opacity = static_cast<unsigned short>(float(ink.opacity) * smaller(1.5F * strength, 1.0F));
  return make_line(smoothed_point(trail, age + 1, last), smoothed_point(trail, age, last),
                   larger(stroke * (0.5F + 1.25F * strength), 1.0F), ink);
}

}  // namespace framelane::draw

#endif
