// A box's motion: an independent Kalman filter of position and speed for each coordinate.
#ifndef FRAMELANE_TRACK_KERNEL_BOX_FILTER_H
#define FRAMELANE_TRACK_KERNEL_BOX_FILTER_H

#include "modules/track/tracker/kernel/settings.h"

namespace framelane::track {

struct AxisFilter {
  float position;
  float speed;
  float position_variance;
  float covariance;
  float speed_variance;
};

/// A box as the filters see it.
struct Coordinates {
  float of[kAxes];

  FL_FN static Coordinates from(const Box& box, float anchor) {
    return {{box.centre().x, box.y1 + anchor * box.height(), box.width(), box.height()}};
  }
  FL_FN Box box(float anchor) const {
    const float top = of[kY] - anchor * of[kHeight];
    return {of[kX] - of[kWidth] / 2, top, of[kX] + of[kWidth] / 2, top + of[kHeight]};
  }
  /// The square of the length that the noise on an axis is a fraction of.
  FL_FN float unit(int axis) const {
    return of[kHeight] * (axis == kX || axis == kWidth ? of[kWidth] : of[kHeight]);
  }
};

/// How far both edges have moved. Whatever hides part of an object moves only one.
FL_FN float common_step(float first, float second) {
  return greater(lesser(first, second), 0.0F) + lesser(greater(first, second), 0.0F);
}

/// `pace` scales the noise to the frame rate: it is the root of a frame's length at kUsualRate.
struct BoxFilter {
  AxisFilter axes[kAxes];
  float travel[2];  ///< The recent mean of the steps along kX and kY.
  float unrest;     ///< The recent surprise at measurements, where 1 is what the model expects.

  FL_FN static BoxFilter start(const BoxModel& model, const Box& box, float pace) {
    const Coordinates measured = Coordinates::from(box, model.anchor);
    BoxFilter filter{};
    FL_UNROLL
    for (int axis = 0; axis < kAxes; ++axis) {
      const AxisModel& of_axis = model.axes[axis];
      const float unit = measured.unit(axis);
      filter.axes[axis] = {measured.of[axis], 0, 2 * square(of_axis.measurement_noise) * unit, 0,
                           square(of_axis.first_speed * pace) * unit};
    }
    filter.unrest = 1;
    return filter;
  }

  FL_FN Coordinates coordinates() const {
    return {{axes[kX].position, axes[kY].position, axes[kWidth].position, axes[kHeight].position}};
  }
  FL_FN Point speed() const { return {axes[kX].speed, axes[kY].speed}; }

  /// One frame on. The box keeps at least a quarter of the size that it was last seen at.
  FL_FN void predict(const BoxModel& model, const Box& last_seen, float pace) {
    constexpr float kLeastGain = 0.2F;
    const float gain = greater(1 + model.adaptation * (unrest - 1), kLeastGain) * square(pace);
    const Coordinates size = Coordinates::from(last_seen, model.anchor);
    FL_UNROLL
    for (int axis = 0; axis < kAxes; ++axis) {
      const AxisModel& of_axis = model.axes[axis];
      const float unit = gain * size.unit(axis);
      const float kept = 1 - of_axis.drag;
      const float steady = axis < kWidth ? believed_travel(model, size, axis, pace) : 0;
      AxisFilter& filter = axes[axis];
      filter.position += filter.speed;
      if (axis >= kWidth) filter.position = greater(filter.position, size.of[axis] / 4);
      filter.speed = settled(filter.speed * kept + steady * of_axis.drag);
      filter.position_variance += 2 * filter.covariance + filter.speed_variance +
                                  square(of_axis.position_noise) * unit +
                                  square(model.travel.noise * steady);
      filter.covariance = (filter.covariance + filter.speed_variance) * kept;
      filter.speed_variance =
          filter.speed_variance * square(kept) + square(of_axis.speed_noise * pace) * unit;
    }
  }

  FL_FN float believed_travel(const BoxModel& model, const Coordinates& size, int axis,
                              float pace) const {
    const float strength = square(travel[axis]);
    return travel[axis] * strength /
           (strength + square(model.travel.brisk * pace) * size.unit(axis));
  }

  /// Before update(), with the two latest detections and the frames between them.
  FL_FN void note_step(const BoxModel& model, const Box& from, const Box& to, int frames) {
    const float steps[] = {common_step(to.x1 - from.x1, to.x2 - from.x2),
                           common_step(to.y1 - from.y1, to.y2 - from.y2)};
    FL_UNROLL
    for (int axis = kX; axis <= kY; ++axis) {
      const float change = model.travel.gain * (steps[axis] / float(frames) - travel[axis]);
      travel[axis] = settled(travel[axis] + change);
    }
  }

  FL_FN void update(const BoxModel& model, const Box& box, float score) {
    constexpr float kMostSurprise = 9;
    constexpr float kUnrestGain = 0.15F;
    const Coordinates measured = Coordinates::from(box, model.anchor);
    const float doubt = 1 + model.doubt * square(1 - score);
    float surprise = 0;
    FL_UNROLL
    for (int axis = 0; axis < kAxes; ++axis) {
      AxisFilter& filter = axes[axis];
      const float error = measured.of[axis] - filter.position;
      const float noise = doubt * square(model.axes[axis].measurement_noise) * measured.unit(axis);
      surprise += lesser(square(error) / (filter.position_variance + noise), kMostSurprise);
      const float weight =
          1 / (filter.position_variance + noise + model.robustness * square(error));
      const float position_gain = lesser(filter.position_variance * weight, 1.0F);
      const float speed_gain = filter.covariance * weight;
      filter.position += position_gain * error;
      filter.speed += speed_gain * error;
      filter.speed_variance = greater(filter.speed_variance - speed_gain * filter.covariance, 0.0F);
      filter.covariance *= 1 - position_gain;
      filter.position_variance *= 1 - position_gain;
    }
    unrest += kUnrestGain * (surprise / 2 - unrest);
  }

  /// What to report for the box that the filter has just been updated with.
  FL_FN Box smoothed(const BoxModel& model, const Box& box) const {
    Coordinates result = Coordinates::from(box, model.anchor);
    FL_UNROLL
    for (int axis = 0; axis < kAxes; ++axis) {
      result.of[axis] += model.axes[axis].smoothing * (axes[axis].position - result.of[axis]);
    }
    return result.box(model.anchor);
  }
};

}  // namespace framelane::track

#endif
