// A keypoint's motion: a third-order Kalman filter on each axis.
//
// No axis of any keypoint affects another, so a pose's covariance is a 4x4 block for each axis of
// each keypoint. A keypoint's two axes have the same noises, and therefore one block between them.
#ifndef FRAMELANE_TRACK_KERNEL_KEYPOINT_FILTER_H
#define FRAMELANE_TRACK_KERNEL_KEYPOINT_FILTER_H

#include "modules/track/tracker/kernel/settings.h"

// The host too must unroll a filter's loops, before it can do several filters in one vector.
#ifdef __CUDACC__
#define FL_UNROLL_ANYWHERE FL_UNROLL
#else
#define FL_UNROLL_ANYWHERE _Pragma("GCC unroll 10")
#endif

namespace framelane::track {

/// Position, speed, acceleration and jerk.
struct Motion {
  float of[KeypointModel::kOrders];
};

/// The transition matrix times `motion`.
FL_FN Motion advanced(const KeypointModel& model, const Motion& motion) {
  const float* of = motion.of;
  return {{of[0] + of[1] + of[2] / 2 + of[3] * (1.0F / 6),
           of[1] * (1 - model.drag) + of[2] + of[3] / 2, of[2] * model.persistence + of[3],
           of[3] * model.persistence}};
}

/// In its functions `area` is that of the pose's box, and `pace` is as for a BoxFilter.
struct KeypointFilter {
  static constexpr int kOrders = KeypointModel::kOrders;
  static constexpr int kCovariances = kOrders * (kOrders + 1) / 2;
  /// With less confidence a keypoint counts as missing, and with less trust as unknown.
  static constexpr float kLeastConfidence = 0.02F;

  Motion x;
  Motion y;
  float triangle[kCovariances];
  float trust;  ///< The recent confidence. It fades while the keypoint is not seen.

  FL_FN static int place_of(int row, int column) {
    const int later = greater(row, column);
    return later * (later + 1) / 2 + lesser(row, column);
  }
  FL_FN float covariance(int row, int column) const { return triangle[place_of(row, column)]; }

  FL_FN static KeypointFilter start(const KeypointModel& model, const kernel::Keypoint& seen,
                                    Point box_speed, float area, float pace) {
    KeypointFilter filter{{{seen.x, box_speed.x}}, {{seen.y, box_speed.y}}, {}, seen.confidence};
    filter.triangle[place_of(0, 0)] = measurement_variance(model, seen, area);
    filter.triangle[place_of(1, 1)] = square(model.first_speed * pace) * area;
    return filter;
  }

  FL_FN void predict(const KeypointModel& model, Point box_speed, float area, float pace) {
    constexpr float kTrustKept = 0.98F;
    x = advanced(model, x);
    y = advanced(model, y);
    x.of[1] += model.drag * box_speed.x;
    y.of[1] += model.drag * box_speed.y;
    Motion columns[kOrders];
    FL_UNROLL_ANYWHERE
    for (int order = 0; order < kOrders; ++order) {
      x.of[order] = order > 0 ? settled(x.of[order]) : x.of[0];
      y.of[order] = order > 0 ? settled(y.of[order]) : y.of[0];
      columns[order] = advanced(model, {{covariance(0, order), covariance(1, order),
                                         covariance(2, order), covariance(3, order)}});
    }
    float unit = area;
    FL_UNROLL_ANYWHERE
    for (int row = 0; row < kOrders; ++row) {
      Motion result = advanced(model, {{columns[0].of[row], columns[1].of[row], columns[2].of[row],
                                        columns[3].of[row]}});
      unit *= square(pace);
      result.of[row] += square(model.noise[row]) * unit;
      FL_UNROLL_ANYWHERE
      for (int column = 0; column <= row; ++column) {
        triangle[place_of(row, column)] = result.of[column];
      }
    }
    trust = pick(trust < kLeastConfidence, 0, trust * kTrustKept);
  }

  /// Changes nothing at a confidence of zero.
  FL_FN void update(const KeypointModel& model, const kernel::Keypoint& seen, float area) {
    const float is_seen = pick(seen.confidence > 0, 1, 0);
    const Motion shared{{covariance(0, 0), covariance(1, 0), covariance(2, 0), covariance(3, 0)}};
    const float weight =
        is_seen / (greater(shared.of[0], 0.0F) + measurement_variance(model, seen, area));
    const Point error{seen.x - x.of[0], seen.y - y.of[0]};
    FL_UNROLL_ANYWHERE
    for (int row = 0; row < kOrders; ++row) {
      const float gain = shared.of[row] * weight;
      x.of[row] += gain * error.x;
      y.of[row] += gain * error.y;
      FL_UNROLL_ANYWHERE
      for (int column = 0; column <= row; ++column) {
        triangle[place_of(row, column)] -= gain * shared.of[column];
      }
    }
    trust += is_seen / 2 * (seen.confidence - trust);
  }

  FL_FN static float measurement_variance(const KeypointModel& model, const kernel::Keypoint& seen,
                                          float area) {
    return square(model.measurement_noise) * area / greater(seen.confidence, kLeastConfidence);
  }
};

/// Many filters as a structure of arrays: each of their numbers has a plane of `stride` floats.
struct KeypointPlanes {
  static constexpr int kOrders = KeypointFilter::kOrders;
  enum Plane {
    kXs = 0,
    kYs = kOrders,
    kTriangle = 2 * kOrders,
    kTrust = kTriangle + KeypointFilter::kCovariances,
    kPlanes
  };

  float* numbers;
  int stride;

  FL_FN float* plane(int number) const { return numbers + static_cast<long long>(number) * stride; }

  FL_FN KeypointFilter load(int item) const {
    KeypointFilter filter;
    visit(filter, [&](int number, float& value) { value = plane(number)[item]; });
    return filter;
  }
  FL_FN void load_if(bool condition, int item, KeypointFilter& filter) const {
    visit(filter,
          [&](int number, float& value) { value = pick(condition, plane(number)[item], value); });
  }
  FL_FN void store(int item, KeypointFilter filter) const {
    visit(filter, [&](int number, const float& value) { plane(number)[item] = value; });
  }

  template <class Visitor>
  FL_FN static void visit(KeypointFilter& filter, const Visitor& visitor) {
    FL_UNROLL_ANYWHERE
    for (int order = 0; order < kOrders; ++order) {
      visitor(kXs + order, filter.x.of[order]);
      visitor(kYs + order, filter.y.of[order]);
    }
    FL_UNROLL_ANYWHERE
    for (int place = 0; place < KeypointFilter::kCovariances; ++place) {
      visitor(kTriangle + place, filter.triangle[place]);
    }
    visitor(kTrust, filter.trust);
  }
};

}  // namespace framelane::track

#endif
